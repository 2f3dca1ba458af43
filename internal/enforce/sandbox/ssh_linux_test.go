package sandbox

import (
	"strings"
	"testing"

	"example.com/remit/rawx"
)

func TestGitLFSGetsAStandInForItsToken(t *testing.T) {
	const token = "Zq83LmX0vB7nR2tY5wKd"
	for href, authorization := range map[string]string{"https://Git.test/a": "Bearer " + token, "http://git.test:3000/a": token} {
		keys := newKeyring()
		answer, err := keys.withTokenKept([]byte(`{"href": "` + href + `", "header": {"Authorization": "` + authorization + `"}}`))
		sent := keysOf{keyring: keys}.Sent(rawx.Resource{Kind: rawx.Host, Name: "git.test"})
		if err != nil || strings.Contains(string(answer), token) || len(sent) != 1 {
			t.Fatalf("%s: got %s, %v, and the proxy holds %v", href, answer, err, sent)
		}
		for standIn, key := range sent {
			if !strings.Contains(string(answer), standIn) || key.Value != token || key.IsForPlainHTTP != strings.HasPrefix(href, "http:") {
				t.Errorf("%s: got %s, and the proxy holds %v", href, answer, sent)
			}
		}
	}
}
