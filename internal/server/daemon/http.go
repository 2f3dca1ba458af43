package daemon

import (
	"context"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"example.com/remit/internal/server/authzen"
	"example.com/remit/internal/server/console"
	"example.com/remit/internal/state/store"
)

// routes lists all that the HTTP server serves.
func (d *daemon) routes() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{d})
	api := authzen.New(d.governor, registry)

	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", d.health)
	mux.Handle("GET /metrics", requireToken(d.token, promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP))
	mux.Handle("GET "+authzen.DiscoveryPath, authzen.EchoRequestID(http.HandlerFunc(authzen.ServeDiscovery)))
	mux.HandleFunc("GET "+authzen.OpenAPIPath, authzen.ServeOpenAPI)
	mux.Handle("POST "+authzen.EvaluationPath, authzen.EchoRequestID(requireToken(d.token, api.ServeEvaluation)))
	mux.Handle("POST "+authzen.EvaluationsPath, authzen.EchoRequestID(requireToken(d.token, api.ServeEvaluations)))
	page := console.Handler(d.governor, d.token, d.runCommand)
	mux.Handle("/{$}", page)
	mux.Handle("/console/", page)
	return mux
}

// health needs no token, so it tells only the daemon's log what is wrong.
func (d *daemon) health(w http.ResponseWriter, _ *http.Request) {
	_, logErr := d.governor.Log().Head()
	storeErr := d.governor.View(func(*store.Tx) error { return nil })
	w.Header().Set("Content-Type", "application/json")
	status := "ok"
	if err := errors.Join(storeErr, logErr); err != nil {
		d.logger.Error("unhealthy", "cause", err)
		w.WriteHeader(http.StatusServiceUnavailable)
		status = "failing"
	}
	_, _ = io.WriteString(w, `{"status":"`+status+`"}`+"\n")
}

func (d *daemon) listenHTTP() (listener net.Listener, url string, err error) {
	config, err := d.options.tlsConfig()
	if err != nil {
		return nil, "", err
	}
	if listener, err = net.Listen("tcp", d.options.HTTP); err != nil {
		return nil, "", fmt.Errorf("serving HTTP (choose another address with --http): %w", err)
	}
	if config == nil {
		return listener, "http://" + listener.Addr().String(), nil
	}
	// A certificate is for a name, so the URL keeps the one that was given, or else the machine's.
	host, _, _ := net.SplitHostPort(d.options.HTTP)
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host, _ = os.Hostname()
	}
	return tls.NewListener(listener, config), "https://" + net.JoinHostPort(host, port), nil
}

// serveHTTP lets the requests under way finish when ctx ends.
func (d *daemon) serveHTTP(ctx context.Context, listener net.Listener, routes http.Handler) error {
	server := &http.Server{
		Handler: routes,
		// There is no WriteTimeout, since a response may be a stream. One ends with ctx.
		ReadTimeout:    30 * time.Second,
		IdleTimeout:    2 * time.Minute,
		MaxHeaderBytes: 64 << 10,
		BaseContext:    func(net.Listener) context.Context { return ctx },
		ErrorLog:       slog.NewLogLogger(d.logger.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 3*time.Second)
	defer cancel()
	if server.Shutdown(grace) != nil {
		return server.Close()
	}
	return nil
}

// requireToken lets through only requests that bear the token.
func requireToken(token string, next http.HandlerFunc) http.Handler {
	want := []byte(token)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, got, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare([]byte(got), want) != 1 {
			w.Header().Set("WWW-Authenticate", `Bearer realm="remit"`)
			http.Error(w, "send the header Authorization: Bearer TOKEN, with the token that `remit daemon token` prints", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}
