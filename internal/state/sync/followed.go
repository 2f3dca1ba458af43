package sync

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/google/renameio/v2"

	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/config"
	"example.com/remit/internal/state/preset"
	"example.com/remit/internal/state/running"
	"example.com/remit/internal/state/store"
)

// callPatience leaves the hook, which may be the one to ask the toolchains, time to answer.
const callPatience = 3 * time.Second

// UseFile makes a governor decide by a policy file, read afresh each time, in place of the store. Call it before any of its methods.
// What a preset takes from the project is found once, so that the agent cannot change it: for a client's session, or with "" for this governor.
func UseFile(g *governor.Governor, path, session string) {
	found := sync.OnceValues(func() (policy.Rules, error) { return foundInSession(g.Home(), path, session) })
	g.UseRecords(path, func(agent string) (*store.Record, error) {
		file, err := config.Load(path)
		if err != nil {
			return nil, err
		}
		var rules policy.Rules
		if namesPreset(file) {
			if rules, err = found(); err != nil {
				return nil, fmt.Errorf("finding what the preset takes from the project: %w", err)
			}
		}
		return recordsOf(file, rules)(agent)
	})
}

// foundInSession keeps what it finds beside the sessions' other records, with which it is pruned.
func foundInSession(home, path, session string) (rules policy.Rules, err error) {
	if path, err = filepath.Abs(path); err != nil {
		return rules, err
	}
	key := sha256.Sum256([]byte(path + "\x00" + strings.TrimPrefix(session, running.ClientPrefix)))
	kept := filepath.Join(home, "sessions", fmt.Sprintf("found-%.12x", key))
	if content, err := os.ReadFile(kept); !errors.Is(err, fs.ErrNotExist) {
		err = errors.Join(err, json.Unmarshal(content, &rules))
		return rules, err
	}
	set, err := findSet(path, func(dir string) preset.Facts { return preset.OfCheckout(dir, callPatience) })
	if err != nil || session == "" {
		return set.Rules, err
	}
	content, err := json.Marshal(set.Rules)
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(kept), 0o700)); err != nil {
		return rules, err
	}
	return set.Rules, renameio.WriteFile(kept, content, 0o600, renameio.WithTempDir(filepath.Dir(kept)))
}
