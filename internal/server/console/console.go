// Package console serves the page on which a person watches decisions, approves
// denials, undoes a session's work and looks at policies. The page needs nothing from the network.
package console

import (
	"embed"
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"
	"time"

	"example.com/remit/internal/governor"
	"example.com/remit/internal/text"
)

//go:embed page
var page embed.FS

const largestBody = 1 << 20

type console struct {
	governor *governor.Governor
	gate     *gate
	command  Command
}

// Handler returns the console, which is at / and below /console/.
// Only the empty page is served without the token, or a key that was made with it.
func Handler(g *governor.Governor, token string, command Command) http.Handler {
	c := &console{g, newGate(token, time.Now), command}
	api := http.NewServeMux()
	api.Handle("GET /console/api/entries", answer(c.feed))
	api.Handle("GET /console/api/entries/{id}", answer(c.entry))
	api.Handle("POST /console/api/entries/{id}/approval", answer(c.approve))
	api.Handle("GET /console/api/approvals", answer(c.approvals))
	api.Handle("POST /console/api/approvals/{id}/revocation", answer(c.revoke))
	api.Handle("GET /console/api/sessions", answer(c.sessions))
	api.Handle("GET /console/api/changes", answer(c.changes))
	api.Handle("POST /console/api/undo", answer(c.undo))
	api.Handle("POST /console/api/stop", answer(c.stop))
	api.Handle("GET /console/api/chart", answer(c.chart))
	api.Handle("GET /console/api/agents", answer(c.agents))
	api.Handle("GET /console/api/policy", answer(c.matrix))
	api.Handle("POST /console/api/what-if", answer(c.whatIf))

	files, _ := fs.Sub(page, "page") // The name is valid.
	mux := http.NewServeMux()
	mux.Handle("POST /console/api/session", answer(c.gate.signIn))
	mux.Handle("/console/api/", c.gate.require(api))
	mux.Handle("/console/", http.StripPrefix("/console", http.FileServerFS(files)))
	mux.Handle("GET /{$}", http.FileServerFS(files))
	return guard(mux)
}

// failure is an error with the status to answer it by.
type failure struct {
	status int
	error
}

func badRequest(err error) error { return failure{http.StatusBadRequest, err} }

// answer serves a function's result, or its error, as JSON.
func answer[Result any](handle func(*http.Request) (Result, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, largestBody)
		result, err := handle(r)
		if err != nil {
			refuse(w, err)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(result) // The page has gone.
	})
}

func refuse(w http.ResponseWriter, err error) {
	status := http.StatusInternalServerError
	if known, ok := errors.AsType[failure](err); ok {
		status = known.status
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(map[string]string{"error": text.PrintableLines(err.Error())})
}

func readBody[Body any](r *http.Request) (body Body, err error) {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&body); err != nil {
		return body, badRequest(err)
	}
	return body, nil
}
