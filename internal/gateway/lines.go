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
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

var errUnreadable = errors.New("reading a message")

// lines is the SDK's stdio connection, made to outlast a bad line.
type lines struct {
	mcp.Connection
	// malformed is told of JSON that is no message.
	malformed func(error)
}

// clientLines answers a bad line with an error.
func clientLines(ctx context.Context, in io.Reader, out io.Writer) (mcp.Connection, error) {
	writer := &lockedWriter{to: out}
	admit := func(line []byte) bool {
		rejection := screen(line)
		if rejection != nil {
			_, _ = writer.Write(rejection) // a client that has left is noticed by the next read
		}
		return rejection == nil
	}
	return connectLines(ctx, in, writer, admit, func(err error) {
		_, _ = writer.Write(reject(nil, jsonrpc.CodeInvalidRequest, err.Error()))
	})
}

// serverLines moves to stderr the log lines that many servers let slip onto stdout.
func serverLines(ctx context.Context, in io.Reader, out io.WriteCloser, stderr io.Writer) (mcp.Connection, error) {
	admit := func(line []byte) bool {
		isObject := line[0] == '{' && json.Valid(line)
		if !isObject {
			warn(stderr, "the server printed: %s", line)
		}
		return isObject
	}
	return connectLines(ctx, in, out, admit, func(err error) { warn(stderr, "the server sent what is no message: %v", err) })
}

func connectLines(ctx context.Context, in io.Reader, out io.WriteCloser, admit func([]byte) bool, malformed func(error)) (mcp.Connection, error) {
	reader := &admitted{scanner: bufio.NewScanner(in), admit: admit}
	reader.scanner.Buffer(nil, maxMessage)
	connection, err := (&mcp.IOTransport{Reader: io.NopCloser(reader), Writer: out, MaxLineLength: 2 * maxMessage}).Connect(ctx)
	return lines{connection, malformed}, err
}

func (l lines) Read(ctx context.Context) (jsonrpc.Message, error) {
	for {
		message, err := l.Connection.Read(ctx)
		if err == nil || ctx.Err() != nil || errors.Is(err, io.EOF) || errors.Is(err, errUnreadable) {
			return message, err
		}
		l.malformed(err)
	}
}

// admitted reads only the lines that pass a test.
type admitted struct {
	scanner *bufio.Scanner
	admit   func(line []byte) bool
	line    bytes.Buffer
}

func (a *admitted) Read(p []byte) (int, error) {
	for a.line.Len() == 0 {
		if !a.scanner.Scan() {
			return 0, a.end()
		}
		if line := bytes.TrimSpace(bytes.TrimPrefix(a.scanner.Bytes(), []byte("\ufeff"))); len(line) > 0 && a.admit(line) {
			a.line.Write(line)
			a.line.WriteByte('\n')
		}
	}
	return a.line.Read(p)
}

func (a *admitted) end() error {
	switch err := a.scanner.Err(); {
	case err == nil:
		return io.EOF
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("%w: it is over the limit of %d MiB", errUnreadable, maxMessage>>20)
	default:
		return fmt.Errorf("%w: %w", errUnreadable, err)
	}
}

// lockedWriter keeps each write whole. Closing it leaves the stream open.
type lockedWriter struct {
	mutex sync.Mutex
	to    io.Writer
}

func (w *lockedWriter) Write(p []byte) (int, error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.to.Write(p)
}

func (*lockedWriter) Close() error { return nil }
