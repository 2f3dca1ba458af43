package daemon

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Token returns the secret that the daemon of a home asks of its clients, making one the first time.
func Token(home string) (string, error) {
	path := file(home, "token")
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err = createToken(home, path); err == nil {
			content, err = os.ReadFile(path)
		}
	}
	if err == nil {
		content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	}
	if err != nil {
		return "", fmt.Errorf("reading the daemon's token: %w", err)
	}
	const shortest = 16
	token := strings.TrimSpace(string(content))
	if len(token) < shortest {
		return "", fmt.Errorf("the token in %s is shorter than %d characters: remove the file to get a new one", path, shortest)
	}
	return token, nil
}

// createToken links a finished file into place, so that processes which race agree on one token.
func createToken(home, path string) error {
	if err := os.MkdirAll(folder(home), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(folder(home), "draft-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString("remit_" + rand.Text() + "\n")
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	if err := os.Link(draft.Name(), path); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
