package egress

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"example.com/remit/internal/policy/secret"
)

// shortestScrubbed keeps a password such as "test" from being taken out of every download.
const shortestScrubbed = 8

// scrubber holds the forms of the keys that a host has been sent. It overwrites each with
// a stand-in of the same length, so that a response's length and framing stay right.
type scrubber [][]byte

func newScrubber(secrets []string) (s scrubber) {
	var forms []string
	for _, value := range secrets {
		forms = append(forms, value, url.QueryEscape(value), strings.ReplaceAll(value, "/", `\/`))
		// Base64 spells a value in one of three ways, by where in the data it starts.
		for skip := 0; skip < 3 && len(value) >= 2*shortestScrubbed; skip++ {
			whole := value[skip:]
			forms = append(forms, base64.StdEncoding.EncodeToString([]byte(whole[:len(whole)/3*3])))
		}
	}
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	for _, form := range slices.Compact(forms) {
		if len(form) >= shortestScrubbed {
			s = append(s, []byte(form))
		}
	}
	return s
}

func (s scrubber) bytes(data []byte) {
	for _, form := range s {
		for rest := data; ; {
			at := bytes.Index(rest, form)
			if at < 0 {
				break
			}
			rest = rest[at+copy(rest[at:], secret.StandInOfLength(len(form))):]
		}
	}
}

func (s scrubber) text(text string) string {
	data := []byte(text)
	s.bytes(data)
	return string(data)
}

func (s scrubber) header(header http.Header) {
	for name, values := range header {
		for i := range values {
			values[i] = s.text(values[i])
		}
		// Go has changed the case of a name.
		if slices.ContainsFunc(s, func(form []byte) bool { return bytes.Contains(bytes.ToLower([]byte(name)), bytes.ToLower(form)) }) {
			delete(header, name)
		}
	}
}

func (s scrubber) response(response *http.Response) error {
	if s == nil {
		return nil
	}
	s.header(response.Header)
	response.Status = s.text(response.Status)
	var content io.Reader = response.Body
	switch encoding := strings.Join(response.Header.Values("Content-Encoding"), ","); {
	case encoding == "" || encoding == "identity" || response.ContentLength == 0 || response.Body == http.NoBody || response.Request.Method == http.MethodHead:
	case encoding == "gzip":
		plain, err := gzip.NewReader(response.Body)
		if err != nil {
			return err
		}
		content, response.ContentLength = plain, -1
		response.Header.Del("Content-Encoding")
		response.Header.Del("Content-Length")
	default:
		return fmt.Errorf("the server answered in the encoding %q, in which Remit cannot look for the key that it was sent", encoding)
	}
	scrubbed := &scrubbedBody{scrubber: s, from: content, Closer: response.Body, response: response}
	if upgraded, isUpgraded := response.Body.(io.Writer); isUpgraded {
		response.Body = struct {
			io.ReadCloser
			io.Writer
		}{scrubbed, upgraded}
	} else {
		response.Body = scrubbed
	}
	return nil
}

// scrubbedBody holds back only what could be the start of a key, so that a stream of events is not delayed.
type scrubbedBody struct {
	io.Closer
	scrubber scrubber
	from     io.Reader
	response *http.Response
	// buffer holds what has been read and not passed on, of which the first ready bytes may be.
	buffer []byte
	ready  int
	space  []byte
	err    error
}

func (b *scrubbedBody) Read(p []byte) (int, error) {
	for b.ready == 0 && b.err == nil {
		if b.space == nil {
			b.space = make([]byte, bufferSize/2+len(b.scrubber[0]))
		}
		held := copy(b.space, b.buffer)
		var more int
		more, b.err = b.from.Read(b.space[held:])
		b.buffer = b.space[:held+more]
		b.scrubber.bytes(b.buffer)
		if b.ready = len(b.buffer); b.err == nil {
			b.ready -= b.scrubber.startAtEnd(b.buffer)
		} else {
			b.scrubber.header(b.response.Trailer)
		}
	}
	size := copy(p, b.buffer[:b.ready])
	if b.buffer, b.ready = b.buffer[size:], b.ready-size; b.ready > 0 {
		return size, nil
	}
	return size, b.err
}

// startAtEnd returns the length of the longest end of some data with which a key starts.
func (s scrubber) startAtEnd(data []byte) (longest int) {
	for _, form := range s {
		for size := min(len(form)-1, len(data)); size > longest; size-- {
			if bytes.HasPrefix(form, data[len(data)-size:]) {
				longest = size
			}
		}
	}
	return longest
}
