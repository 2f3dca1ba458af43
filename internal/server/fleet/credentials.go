package fleet

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/nats-io/nkeys"
)

// User is one entry among the users of a NATS server's configuration.
type User struct {
	NKey string `json:"nkey"`
	// Permissions is nil for an admin, who may do anything in the account.
	Permissions *Permissions `json:"permissions,omitempty"`
}

// Permissions lists the only subjects that a user may use.
type Permissions struct {
	Publish   []string `json:"publish"`
	Subscribe []string `json:"subscribe"`
}

// MemberPermissions returns all that a member needs: to read the policy, and to write under its own name.
func MemberPermissions(name string) *Permissions {
	return &Permissions{
		Publish:   []string{auditSubject + name, statusSubject + name, readPolicySubject},
		Subscribe: []string{changedSubject, inboxSubject + name + ".>"},
	}
}

// NewUser writes a new nkey seed to a file that must not exist, and returns the user that it proves.
func NewUser(path string, permissions *Permissions) (User, error) {
	key, err := nkeys.CreateUser()
	if err != nil {
		return User{}, err
	}
	seed, seedErr := key.Seed()
	public, publicErr := key.PublicKey()
	if err := errors.Join(seedErr, publicErr); err != nil {
		return User{}, err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return User{}, err
	}
	_, err = file.Write(append(seed, '\n'))
	return User{public, permissions}, errors.Join(err, file.Close())
}

// String returns the user in the syntax of a server's configuration, on one line.
func (u User) String() string {
	if u.Permissions == nil {
		return fmt.Sprintf("{nkey: %s}", u.NKey)
	}
	list := func(subjects []string) string { return `["` + strings.Join(subjects, `", "`) + `"]` }
	return fmt.Sprintf("{nkey: %s, permissions: {publish: %s, subscribe: %s}}", u.NKey, list(u.Permissions.Publish), list(u.Permissions.Subscribe))
}
