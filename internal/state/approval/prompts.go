package approval

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// Prompt is a call that a person is being asked about. Only a call that they let run is ever heard of again.
type Prompt struct{ path string }

// PromptFor returns the prompt that a client may have been told to show for one call of a session.
func PromptFor(home, client, session, call string) Prompt {
	key, _ := json.Marshal([]string{client, session, call}) // Strings always encode.
	digest := sha256.Sum256(key)
	return Prompt{filepath.Join(promptsFolder(home), hex.EncodeToString(digest[:16]))}
}

func promptsFolder(home string) string { return filepath.Join(home, "prompts") }

// Open notes what a yes would give.
func (p Prompt) Open(offered Standing) error {
	content, err := json.Marshal(offered)
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(p.path), 0o700)); err != nil {
		return err
	}
	return os.WriteFile(p.path, content, 0o600)
}

// Withdraw forgets the prompt, if there is one.
func (p Prompt) Withdraw() error {
	if err := os.Remove(p.path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Answer returns what was offered, to one of the callers that race for it.
func (p Prompt) Answer() (offered Standing, wasOpen bool) {
	claimed := p.path + "." + rand.Text()
	if os.Rename(p.path, claimed) != nil {
		return offered, false
	}
	defer os.Remove(claimed)
	content, err := os.ReadFile(claimed)
	return offered, err == nil && json.Unmarshal(content, &offered) == nil
}

// PrunePrompts forgets those that were declined, or never answered, long ago.
func PrunePrompts(home string) {
	entries, _ := os.ReadDir(promptsFolder(home))
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > SessionLifetime {
			_ = os.Remove(filepath.Join(promptsFolder(home), entry.Name())) // The next session tries again.
		}
	}
}
