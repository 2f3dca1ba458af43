package binding

import (
	"os"
	"testing"
)

func TestAListThatBindsNothingIsDamagedUnlessItIsEmpty(t *testing.T) {
	for content, isSound := range map[string]bool{
		`[]`: true, `[{"client": "codex", "project": "/shop", "agent": "dev"}]`: true,
		`null`: false, `[{}]`: false,
		`[{"client": "codex", "project": "~/shop", "agent": "dev"}]`: false,
		`[{"project": "/shop", "agent": "dev"}]`:                     false,
		`[{"client": "codex", "project": "/shop"}]`:                  false,
	} {
		home := t.TempDir()
		if err := os.WriteFile(Path(home), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Load(home); (err == nil) != isSound {
			t.Errorf("%s: got the error %v", content, err)
		}
	}
}
