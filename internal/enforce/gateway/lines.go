package gateway

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/remit/internal/text"
)

// lines is a connection with one message to a line. The SDK's own ends at the
// first bad line, and clears some 90 KiB to decode each good one, which would cost more than judging it.
type lines struct {
	reader *bufio.Reader
	// parse returns nil for a line that it has dealt with.
	parse func(line []byte) jsonrpc.Message

	writing sync.Mutex
	out     io.Writer
}

func newLines(in io.Reader, out io.Writer) *lines {
	// The decoder asks for 4 KiB at a time, which would be many system calls for a large result.
	const bufferSize = 64 << 10
	decoded := transform.NewReader(bufio.NewReaderSize(in, bufferSize), unicode.BOMOverride(transform.Nop))
	return &lines{reader: bufio.NewReaderSize(decoded, bufferSize), out: out}
}

// clientLines answers a bad line with an error.
func clientLines(in io.Reader, out io.Writer) *lines {
	l := newLines(in, out)
	l.parse = func(line []byte) jsonrpc.Message {
		rejection := screen(line)
		if rejection == nil {
			message, err := decodeMessage(line)
			if err == nil {
				return message
			}
			rejection = reject(nil, jsonrpc.CodeInvalidRequest, err.Error())
		}
		if !json.Valid(line) {
			return l.fail(line, "the message is not valid JSON", true)
		}
		_ = l.writeLine(rejection) // a client that has left is noticed by the next read
		return nil
	}
	return l
}

// serverLines moves to stderr the log lines that many servers let slip onto stdout.
func serverLines(in io.Reader, out, stderr io.Writer) *lines {
	l := newLines(in, out)
	l.parse = func(line []byte) jsonrpc.Message {
		message, err := decodeMessage(line)
		if err == nil {
			return message
		}
		warn(stderr, "the server printed: %.2000s", line)
		// A line of a log in JSON may have an id too, and even that of a call.
		if !bytes.Contains(line, []byte(`"jsonrpc"`)) || json.Valid(line) && parseObject(line)["jsonrpc"] == nil {
			return nil
		}
		return l.fail(line, "the server's message cannot be parsed", false)
	}
	return l
}

func decodeMessage(line []byte) (jsonrpc.Message, error) {
	var wire struct {
		JSONRPC, Method string
		ID              any
		Params, Result  json.RawMessage
		Error           *jsonrpc.Error
	}
	if err := json.Unmarshal(line, &wire); err != nil {
		return nil, err
	}
	switch id, err := jsonrpc.MakeID(wire.ID); {
	case err != nil || wire.JSONRPC != "2.0" || wire.Method == "" && !id.IsValid():
		return nil, errors.New("this is no message of JSON-RPC 2.0")
	case wire.Method != "":
		return &jsonrpc.Request{ID: id, Method: wire.Method, Params: wire.Params}, nil
	case wire.Error != nil:
		return &jsonrpc.Response{ID: id, Error: wire.Error}, nil
	default:
		return &jsonrpc.Response{ID: id, Result: wire.Result}, nil
	}
}

// Read returns when the stream has a message or ends, whatever becomes of ctx.
func (l *lines) Read(context.Context) (jsonrpc.Message, error) {
	for {
		line, isWhole, err := l.readLine()
		var message jsonrpc.Message
		if line = bytes.TrimSpace(line); !isWhole {
			message = l.fail(line, errTooLarge.Error(), false)
		} else if len(line) > 0 {
			message = l.parse(line)
		}
		if message != nil {
			return message, nil
		} else if err != nil {
			return nil, err
		}
	}
}

// readLine returns the next line. Of one that is too long, it returns the two ends.
func (l *lines) readLine() (line []byte, isWhole bool, err error) {
	line, err = l.reader.ReadSlice('\n')
	size := len(line)
	if errors.Is(err, bufio.ErrBufferFull) {
		line = slices.Clone(line) // The next read overwrites the reader's own.
	}
	for errors.Is(err, bufio.ErrBufferFull) {
		var more []byte
		more, err = l.reader.ReadSlice('\n')
		if line, size = append(line, more...), size+len(more); size > maxMessage && len(line) > 2*endSize {
			line = slices.Concat(line[:endSize], line[len(line)-endSize:])
		}
	}
	return line, size <= maxMessage, err
}

// endSize is how much of each end of a bad message is searched for its id.
const endSize = 1 << 10

const idMember = `"id"\s*:\s*(-?\d{1,15}|"[^"\\]*")\s*`

var (
	// An id is taken only from among the plain members at either end, where it cannot be a nested one.
	idAtStart = text.LazyRegexp(`^\{\s*(?:"\w+"\s*:\s*"[^"\\]*"\s*,\s*)*` + idMember + `,`)
	idAtEnd   = text.LazyRegexp(`,\s*` + idMember + `(?:,\s*"\w+"\s*:\s*"[^"\\]*"\s*)*\}$`)
	hasMethod = text.LazyRegexp(`^\{\s*(?:"\w+"\s*:\s*(?:"[^"\\]*"|-?\d+)\s*,\s*)*"(?:method|params)"`)
)

// fail ends the one call that a bad message belongs to. It answers a request itself, and for a response it returns an error in its place.
func (l *lines) fail(line []byte, why string, answersAny bool) jsonrpc.Message {
	start, end := line[:min(len(line), endSize)], line[max(0, len(line)-endSize):]
	found := idAtStart().FindSubmatch(start)
	if found == nil && bytes.HasPrefix(start, []byte("{")) {
		found = idAtEnd().FindSubmatch(end)
	}
	switch {
	case found == nil && answersAny:
		_ = l.writeLine(reject(nil, jsonrpc.CodeParseError, why)) // A peer that has left is noticed by the next read.
	case found == nil:
	case hasMethod().Match(start):
		_ = l.writeLine(reject(found[1], jsonrpc.CodeInvalidRequest, why)) // As above.
	default:
		return failure(object{"id": found[1]}.id("id"), jsonrpc.CodeInternalError, "Remit: %s", why)
	}
	return nil
}

func (l *lines) Write(_ context.Context, message jsonrpc.Message) error {
	line, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return err
	}
	return l.writeLine(line)
}

func (l *lines) writeLine(line []byte) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	_, err := l.out.Write(append(line, '\n'))
	return err
}

// Close leaves the streams to whoever opened them.
func (*lines) Close() error { return nil }

func (*lines) SessionID() string { return "" }
