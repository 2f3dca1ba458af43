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
	return base + "/#ticket=" + issue(token, ticketPurpose, ticketLifetime)
}

// issue returns EXPIRY.NONCE.SIGNATURE.
func issue(token, purpose string, lifetime time.Duration) string {
	claim := strconv.FormatInt(time.Now().Add(lifetime).Unix(), 10) + "." + rand.Text()[:10]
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

	mutex sync.Mutex
	spent map[string]bool
}

func (g *gate) isValid(purpose, credential string) bool {
	claim := credential[:max(0, strings.LastIndexByte(credential, '.'))]
	digits, _, _ := strings.Cut(claim, ".")
	expiry, err := strconv.ParseInt(digits, 10, 64)
	return g.token != "" && err == nil && time.Now().Unix() < expiry && hmac.Equal([]byte(credential), []byte(sign(g.token, purpose, claim)))
}

func (g *gate) isToken(credential string) bool {
	return g.token != "" && hmac.Equal([]byte(credential), []byte(g.token))
}

// spend reports whether a ticket is good, which it is only the first time.
func (g *gate) spend(ticket string) bool {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.spent[ticket] || !g.isValid(ticketPurpose, ticket) {
		return false
	}
	if g.spent == nil {
		g.spent = map[string]bool{}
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
	return session{issue(g.token, keyPurpose, keyLifetime)}, nil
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
