package authzen

import (
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
)

// readBody returns, with an error, the status to answer it by.
func readBody[Body evaluation | batch](w http.ResponseWriter, r *http.Request, into *Body) (status int, err error) {
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		return http.StatusBadRequest, fmt.Errorf("the Content-Type is %q: send application/json", r.Header.Get("Content-Type"))
	}
	data, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, isTooLarge := errors.AsType[*http.MaxBytesError](err); isTooLarge {
		return http.StatusRequestEntityTooLarge, fmt.Errorf("the body is larger than the limit of %d MiB", maxBody>>20)
	} else if err != nil {
		return http.StatusBadRequest, fmt.Errorf("reading the body: %w", err)
	}
	// Taking off the byte order mark would replace a bad byte, and so a name that was not asked about would be decided.
	if !utf8.Valid(data) {
		return http.StatusBadRequest, errors.New("the body is not UTF-8")
	}
	if data, err = unicode.UTF8BOM.NewDecoder().Bytes(data); err == nil {
		// Keys match exactly, and none may be repeated, so that a proxy in front reads the same question.
		err = json.Unmarshal(data, into)
	}
	if mismatch, isMismatch := errors.AsType[*json.SemanticError](err); isMismatch && mismatch.JSONPointer != "" {
		return http.StatusBadRequest, fmt.Errorf("the member %s cannot be a JSON %s",
			strings.ReplaceAll(string(mismatch.JSONPointer[1:]), "/", "."), kindName(mismatch.JSONKind))
	} else if err != nil {
		return http.StatusBadRequest, fmt.Errorf("the body is not one JSON object: %w", err)
	}
	return http.StatusOK, nil
}

func kindName(kind jsontext.Kind) string {
	switch kind {
	case '{':
		return "object"
	case '[':
		return "array"
	default:
		return kind.String()
	}
}

func writeJSON[Body any](w http.ResponseWriter, body Body) {
	w.Header().Set("Content-Type", "application/json")
	// A caller that has gone cannot be told so.
	_ = json.MarshalEncode(jsontext.NewEncoder(w, jsontext.AllowInvalidUTF8(true)), body, json.Deterministic(true))
}
