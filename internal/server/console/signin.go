package console

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"
)

// The token itself never goes into a link, where process lists and browser history would show it.
// A link holds a ticket, which the page trades, once, for a key that lasts a working day.
const (
	ticketPurpose, ticketLifetime = "ticket", 5 * time.Minute
	keyPurpose, keyLifetime       = "key", 12 * time.Hour
)

// Link returns the address that signs a browser in to the console at base.
func Link(base, token string) string {
	return base + "/#ticket=" + issue(token, ticketPurpose, time.Now().Add(ticketLifetime))
}

// issue returns EXPIRY.NONCE.SIGNATURE.
func issue(token, purpose string, expiry time.Time) string {
	claim := strconv.FormatInt(expiry.UnixMicro(), 10) + "." + rand.Text()[:10]
	return sign(token, purpose, claim)
}

func sign(token, purpose, claim string) string {
	mac := hmac.New(sha256.New, []byte(token))
	mac.Write([]byte(purpose + " " + claim))
	return claim + "." + base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// gate knows who may use the console.
type gate struct {
	token string
	now   func() time.Time
	// started is when it began to remember the tickets that are spent.
	started time.Time

	mutex sync.Mutex
	spent map[string]bool
}

func newGate(token string, now func() time.Time) *gate {
	return &gate{token: token, now: now, started: now(), spent: map[string]bool{}}
}

// expiryOf returns the zero Time for what this token did not sign.
func (g *gate) expiryOf(purpose, credential string) time.Time {
	claim := credential[:max(0, strings.LastIndexByte(credential, '.'))]
	digits, _, _ := strings.Cut(claim, ".")
	expiry, err := strconv.ParseInt(digits, 10, 64)
	if g.token == "" || err != nil || !hmac.Equal([]byte(credential), []byte(sign(g.token, purpose, claim))) {
		return time.Time{}
	}
	return time.UnixMicro(expiry)
}

func (g *gate) isValid(purpose, credential string) bool {
	return g.now().Before(g.expiryOf(purpose, credential))
}

func (g *gate) isToken(credential string) bool {
	return g.token != "" && hmac.Equal([]byte(credential), []byte(g.token))
}

// spend reports whether a ticket is good, which it is only the first time.
func (g *gate) spend(ticket string) bool {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	// An earlier daemon may have taken one that is older than this one.
	if g.spent[ticket] || !g.isValid(ticketPurpose, ticket) || g.expiryOf(ticketPurpose, ticket).Add(-ticketLifetime).Before(g.started.Truncate(time.Microsecond)) {
		return false
	}
	maps.DeleteFunc(g.spent, func(old string, _ bool) bool { return !g.isValid(ticketPurpose, old) })
	g.spent[ticket] = true
	return true
}

func bearer(r *http.Request) string {
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
}

type session struct {
	Key string `json:"key"`
}

func (g *gate) signIn(r *http.Request) (session, error) {
	if credential := bearer(r); !g.isToken(credential) && !g.spend(credential) {
		return session{}, failure{http.StatusUnauthorized, errors.New("that token is wrong, or that link has been used or has expired")}
	}
	return session{issue(g.token, keyPurpose, g.now().Add(keyLifetime))}, nil
}

func (g *gate) require(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if credential := bearer(r); !g.isToken(credential) && !g.isValid(keyPurpose, credential) {
			refuse(w, failure{http.StatusUnauthorized, errors.New("sign in with `remit console`")})
			return
		}
		next.ServeHTTP(w, r)
	})
}
