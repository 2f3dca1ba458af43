package daemon

import (
	"os"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

func TestATokenSavedByAnEditorIsTheSameToken(t *testing.T) {
	home := t.TempDir()
	want, err := Token(home)
	if err != nil {
		t.Fatal(err)
	}
	for _, saved := range []encoding.Encoding{unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)} {
		content, err := saved.NewEncoder().Bytes([]byte(want + "\r\n"))
		if err == nil {
			err = os.WriteFile(file(home, "token"), content, 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Token(home); got != want {
			t.Errorf("in %v: got %q, %v", saved, got, err)
		}
	}
}
