package authzen

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

// readBody returns, with an error, the status to answer it by.
func readBody[Body evaluation | batch](w http.ResponseWriter, r *http.Request, into *Body) (status int, err error) {
	data, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, isTooLarge := errors.AsType[*http.MaxBytesError](err); isTooLarge {
		return http.StatusRequestEntityTooLarge, fmt.Errorf("the body is larger than the limit of %d MiB", maxBody>>20)
	} else if err != nil {
		return http.StatusBadRequest, fmt.Errorf("reading the body: %w", err)
	}
	// The decoder would replace a bad byte, and so decide on a name that was not asked about.
	if !utf8.Valid(data) {
		return http.StatusBadRequest, errors.New("the body is not UTF-8")
	}
	if data, err = unicode.UTF8BOM.NewDecoder().Bytes(data); err == nil {
		err = json.Unmarshal(data, into)
	}
	if mismatch, isMismatch := errors.AsType[*json.UnmarshalTypeError](err); isMismatch && mismatch.Field != "" {
		return http.StatusBadRequest, fmt.Errorf("the member %s cannot be a JSON %s", mismatch.Field, mismatch.Value)
	} else if err != nil {
		return http.StatusBadRequest, fmt.Errorf("the body is not one JSON object: %w", err)
	}
	return http.StatusOK, nil
}

func writeJSON[Body any](w http.ResponseWriter, body Body) {
	w.Header().Set("Content-Type", "application/json")
	// A caller that has gone cannot be told so.
	_ = json.NewEncoder(w).Encode(body)
}
