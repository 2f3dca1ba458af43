package settings

import (
	"strings"
	"testing"
)

func TestCutBOMLosesNoByte(t *testing.T) {
	const mark = "\ufeff"
	long := strings.Repeat("é\xff", 5000)
	for content, want := range map[string]string{
		"": "", "{}": "", long: "", "a" + mark: "", "\xef\xbb": "",
		mark: mark, mark + "{}": mark, mark + mark: mark, mark + long: mark,
		"\xff\xfe{\x00}\x00": "", "\xfe\xff\x00{": "", "\xff\xfe": "", // UTF-16
	} {
		if got, body := CutBOM(content); got != want || got+body != content {
			t.Errorf("%.20q: got %q and %.20q, want the mark %q", content, got, body, want)
		}
	}
}
