package console

import (
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// contentPolicy lets the page load only its own files, and has the browser refuse any string that is assigned as markup.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

// guard keeps other sites out. No cookie is used, so they could not borrow a session in any case.
func guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": contentPolicy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer",
			"Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Resource-Policy": "same-origin", "Cache-Control": "no-store",
		} {
			w.Header().Set(name, value)
		}
		switch {
		case !isOwnName(r):
			refuse(w, failure{http.StatusMisdirectedRequest, errors.New("the console answers only to localhost or an address: run `remit console`")})
		case strings.HasPrefix(r.URL.Path, "/console/api/") && isFromElsewhere(r):
			refuse(w, failure{http.StatusForbidden, errors.New("the console takes no requests from other sites")})
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// isOwnName is false for a name that anyone could point at this machine. Over TLS the certificate vouches for it.
func isOwnName(r *http.Request) bool {
	name := (&url.URL{Host: r.Host}).Hostname()
	_, err := netip.ParseAddr(name)
	return r.TLS != nil || err == nil || name == "localhost"
}

func isFromElsewhere(r *http.Request) bool {
	site, origin := r.Header.Get("Sec-Fetch-Site"), r.Header.Get("Origin")
	if site != "" {
		return site != "same-origin" && site != "none"
	}
	parsed, err := url.Parse(origin)
	return origin != "" && (err != nil || parsed.Host != r.Host)
}
