package gateway

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// lines is a connection with one message to a line. The SDK's own ends at the
// first bad line, and clears some 90 KiB to decode each good one, which would cost more than judging it.
type lines struct {
	scanner *bufio.Scanner
	// parse returns nil for a line that it has dealt with.
	parse func(line []byte) jsonrpc.Message

	writing sync.Mutex
	out     io.Writer
}

func newLines(in io.Reader, out io.Writer) *lines {
	// The decoder asks for 4 KiB at a time, which would be many system calls for a large result.
	const bufferSize = 64 << 10
	decoded := transform.NewReader(bufio.NewReaderSize(in, bufferSize), unicode.BOMOverride(transform.Nop))
	l := &lines{scanner: bufio.NewScanner(decoded), out: out}
	l.scanner.Buffer(make([]byte, bufferSize), maxMessage)
	return l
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
		if err != nil {
			warn(stderr, "the server printed: %s", line)
		}
		return message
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
	for l.scanner.Scan() {
		if line := bytes.TrimSpace(l.scanner.Bytes()); len(line) > 0 {
			if message := l.parse(line); message != nil {
				return message, nil
			}
		}
	}
	switch err := l.scanner.Err(); {
	case err == nil:
		return nil, io.EOF
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("a message is over the limit of %d MiB", maxMessage>>20)
	default:
		return nil, err
	}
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
