package sandbox

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"example.com/remit/internal/enforce/egress"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/policy/secret"
	"example.com/remit/internal/state/logins"
	"example.com/remit/rawx"
)

// loginLifetime is how long a look-up holds. The person may log in, or renew a token, while a session runs.
const loginLifetime = 30 * time.Second

// keyring holds the credentials of a session, which no confined program does.
type keyring struct {
	// latest is the person as the newest call shows them.
	latest atomic.Pointer[logins.Person]
	policy atomic.Pointer[policy.Policy]

	mutex sync.Mutex
	// sent holds the keys of `secrets.send` by their stand-ins, and tokens those that a host has issued, by that host and their stand-ins.
	sent   map[string]secret.Sent
	tokens map[string]map[string]egress.Key
	// lookUps are by [logins.Scope], and lent by host.
	lookUps  map[string]loginLookUp
	lent     map[string][]string
	rejected map[egress.Login]time.Time
}

type loginLookUp struct {
	made   time.Time
	choose func() func(path string) logins.Login
}

func newKeyring() *keyring {
	return &keyring{
		sent: map[string]secret.Sent{}, tokens: map[string]map[string]egress.Key{},
		lookUps: map[string]loginLookUp{}, lent: map[string][]string{}, rejected: map[egress.Login]time.Time{},
	}
}

// Logins returns those that a session would find for a person with some variables.
func Logins(p *policy.Policy, env []string) []logins.Found {
	keys := newKeyring()
	keys.follow(p, env)
	return keys.person().Survey(context.Background())
}

// follow takes the person's variables from a call that their client has started.
func (k *keyring) follow(p *policy.Policy, env []string) {
	reach := sync.OnceValue(func() reach { return reachOf(p) })
	person := logins.Person{Env: env, IsRegistry: p.LendsLoginBeyondRepos}
	person.IsWritable = func(name string) bool { return reach().mayHaveWritten(name) }
	person.Find = func(name string) string {
		program, _ := reach().find(name, person.Getenv("PATH")) // Without it there is no login.
		return program
	}
	if projects := p.Projects(); len(projects) > 0 {
		person.Project = projects[0]
	}
	k.latest.Store(&person)
	k.policy.Store(p)
	for _, name := range p.SentKeys() {
		if value := person.Getenv(name); value != "" {
			k.keep(secret.NewSent("", name, value))
		}
	}
}

// person returns where to look for logins. Its PATH has no folder from which a helper of theirs could run the agent's code.
func (k *keyring) person() logins.Person {
	person := *k.latest.Load()
	person.Env = withVariables(person.Env, "PATH="+reachOf(k.policy.Load()).safePath(person.Getenv("PATH")))
	return person
}

// roots returns the authorities that the person trusts besides the system's.
func (k *keyring) roots() string {
	person := k.person()
	return person.TrustedCertificates(person.GitTrustFiles()...)
}

func (k *keyring) keep(sent secret.Sent) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	k.sent[sent.StandIn] = sent
}

// keepToken returns a stand-in for a token that a server has issued for a URL, which the proxy replaces towards that host.
func (k *keyring) keepToken(address *url.URL, token string) string {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	host := strings.ToLower(address.Hostname())
	if k.tokens[host] == nil {
		k.tokens[host] = map[string]egress.Key{}
	}
	standIn := secret.NewSent(fmt.Sprint("token ", len(k.tokens[host])), host, token).StandIn
	k.tokens[host][standIn] = egress.Key{Value: token, IsForPlainHTTP: address.Scheme == "http"}
	return standIn
}

// keysOf is the session's keyring as one exit may use it. It implements [egress.Keys].
type keysOf struct {
	*keyring
	exit *exit
}

func (k keysOf) Sent(host rawx.Resource) map[string]egress.Key {
	values := map[string]egress.Key{}
	k.mutex.Lock()
	maps.Copy(values, k.tokens[strings.Trim(host.Name, "[]")])
	candidates := slices.Collect(maps.Values(k.sent))
	k.mutex.Unlock()
	if len(candidates) == 0 {
		return values
	}
	// The live policy decides, so that a revoke holds at once.
	if outline, err := k.exit.governor.OutlineFor(k.exit.request(egress.Question{})); err == nil {
		for _, sent := range candidates {
			if outline.Sends(sent.Key, host) {
				values[sent.StandIn] = egress.Key{Value: sent.Value}
			}
		}
	}
	return values
}

func (k keysOf) Login(_ context.Context, address *url.URL, isGit bool) egress.Login {
	scope := logins.Scope(address, isGit)
	k.mutex.Lock()
	found := k.lookUps[scope]
	if time.Since(found.made) > loginLifetime {
		found = loginLookUp{time.Now(), sync.OnceValue(func() func(string) logins.Login { return k.person().Logins(k.exit.ctx, address, isGit) })}
		k.lookUps[scope] = found
	}
	k.mutex.Unlock()
	login := found.choose()(address.Path)

	k.mutex.Lock()
	defer k.mutex.Unlock()
	if time.Since(k.rejected[egress.Login(login.Header)]) < loginLifetime {
		return ""
	}
	for _, value := range login.Secrets {
		if host := strings.ToLower(address.Hostname()); !slices.Contains(k.lent[host], value) {
			k.lent[host] = append(k.lent[host], value)
		}
	}
	return egress.Login(login.Header)
}

func (k keysOf) Reject(login egress.Login) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	k.rejected[login] = time.Now()
}

func (k keysOf) Lent(host rawx.Resource) []string {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	return slices.Clone(k.lent[strings.Trim(host.Name, "[]")])
}
