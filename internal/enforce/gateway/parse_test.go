package gateway

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
)

func TestParseTabs(t *testing.T) {
	for list, want := range map[string]string{
		"- 0: [A](https://a/)\n- 1: (current) [](about:blank) [crashed]": "[{0 [https://a/] false} {1 [about:blank] true}]",
		"- 0: (current) [see [x](y) and [z](https://z) now](https://a/)": "[{0 [https://a/] true}]",
		"- 0: (current) [x](https://ok/](https://evil/)":                 "[{0 [https://ok/](https://evil/ https://evil/] true}]",
		"- 0: (current) [x](https://evil/#](https://ok/)":                "[{0 [https://evil/#](https://ok/ https://ok/] true}]",
		"- 0: [(current) [x](https://ok/)":                               "[]",
		"- 0: (current) [x](https://a/)\n- 0: [y](https://b/)":           "[]",
		"No open tabs.": "[]",
	} {
		if pages, err := parseTabs(list); fmt.Sprint(pages) != want || (err != nil) != (want == "[]") {
			t.Errorf("%q: got %v, %v, want %s", list, pages, err, want)
		}
	}
}

func FuzzNoTitleHidesTheTrueURL(f *testing.F) {
	f.Add("x](https://ok/) [crashed]", "#](https://ok/")
	f.Fuzz(func(t *testing.T, title, path string) {
		if strings.Contains(title+path, "\n") || strings.Contains(path, " ") {
			return
		}
		url := "https://true.example/" + path
		pages, err := parseTabs(fmt.Sprintf("- 0: (current) [%s](%s)", title, url))
		if err != nil || !slices.Contains(pages[0].urls, url) {
			t.Errorf("got %v, %v", pages, err)
		}
	})
}

// hasRepeatedKey is the slow way, with the standard library's tokens.
func hasRepeatedKey(decoder *json.Decoder) (found bool) {
	opening, _ := decoder.Token()
	if opening != json.Delim('{') && opening != json.Delim('[') {
		return false
	}
	seen := map[json.Token]bool{}
	for decoder.More() {
		if opening == json.Delim('{') {
			key, _ := decoder.Token()
			found, seen[key] = found || seen[key], true
		}
		found = hasRepeatedKey(decoder) || found
	}
	_, _ = decoder.Token()
	return found
}

func FuzzScreen(f *testing.F) {
	f.Add([]byte(callLine("a", `{"b":[{"c\"":":","c\u0022" : {}}]}`)))
	f.Add([]byte(`{"id" : {"a":1}, "result":"\\"}`))
	f.Fuzz(func(t *testing.T, message []byte) {
		if decoded, err := decodeMessage(message); (decoded == nil) == (err == nil) {
			t.Errorf("decoded as %v, %v", decoded, err)
		}
		decoder := json.NewDecoder(bytes.NewReader(message))
		decoder.UseNumber()
		if rejection := screen(message); rejection == nil && hasRepeatedKey(decoder) || rejection != nil && !json.Valid(rejection) {
			t.Errorf("answered %q", rejection)
		}
	})
}

func FuzzReadEvents(f *testing.F) {
	f.Add("{}", "event: message\r\nid: 1")
	f.Fuzz(func(t *testing.T, data, other string) {
		if strings.ContainsAny(data, "\r\n") || strings.TrimSpace(data) == "" || strings.Contains(other, "data") {
			return
		}
		var events []string
		stream := io.NopCloser(strings.NewReader(other + "\ndata:" + data + "\r\n\r\ndata: cut short"))
		must(t, new(position).read(stream, func(_ string, data []byte) { events = append(events, string(data)) }))
		equal(t, events, []string{strings.TrimSpace(data)})
	})
}
