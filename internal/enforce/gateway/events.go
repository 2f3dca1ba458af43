package gateway

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"
)

const (
	reconnectWait        = time.Second
	longestReconnectWait = time.Minute
	// mostResumptions is how often in a row a call's stream is asked for again in vain.
	mostResumptions = 5
)

var (
	errUnanswered = errors.New("its stream ended with no answer")
	errTooLarge   = fmt.Errorf("a message is over the limit of %d MiB", maxMessage>>20)
)

// position is how far a stream of server-sent events was read, and how long to wait before asking for the rest.
type position struct {
	lastID string
	wait   time.Duration
}

// read passes on each event of a stream, and closes it. Only an event that is too large is an error, since a stream may be resumed.
func (p *position) read(stream io.ReadCloser, handle func(name string, data []byte)) error {
	defer stream.Close()
	scanner := bufio.NewScanner(stream)
	scanner.Buffer(nil, maxMessage)
	name, id, data := "message", p.lastID, []byte(nil)
	for len(data) <= maxMessage && scanner.Scan() {
		field, value, _ := bytes.Cut(scanner.Bytes(), []byte(":"))
		switch value = bytes.TrimPrefix(value, []byte(" ")); string(field) {
		case "data":
			data = append(append(data, value...), '\n')
		case "event":
			name = string(value)
		case "id":
			id = string(value)
		case "retry":
			if milliseconds, err := strconv.Atoi(string(value)); err == nil {
				p.wait = time.Duration(milliseconds) * time.Millisecond
			}
		}
		if len(scanner.Bytes()) == 0 {
			if p.lastID, data = id, bytes.TrimSpace(data); len(data) > 0 {
				handle(name, data)
			}
			name, data = "message", nil
		}
	}
	if len(data) > maxMessage || errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return errTooLarge
	}
	return nil
}

func (s *httpSession) takeEvent(name string, data []byte) {
	if name == "message" {
		s.take(data)
	}
}

// openStream asks for the server's own stream, or for the rest of one that broke off.
func (s *httpSession) openStream(ctx context.Context, lastID string) (io.ReadCloser, error) {
	header := http.Header{"Accept": {eventStream}}
	if lastID != "" {
		header.Set("Last-Event-ID", lastID)
	}
	reply, err := s.send(ctx, http.MethodGet, nil, header)
	if err != nil {
		return nil, err
	}
	if reply.StatusCode != http.StatusOK || !isEventStream(reply) {
		reply.Body.Close()
		return nil, statusError(reply.StatusCode)
	}
	return reply.Body, nil
}

// follow reads a call's stream until ctx ends. A server that numbers its events may close the stream, and expects to be asked for the rest.
func (s *httpSession) follow(ctx context.Context, stream io.ReadCloser) error {
	at := position{wait: reconnectWait}
	for failures := 0; failures < mostResumptions; failures++ {
		if stream != nil {
			if err := at.read(stream, s.takeEvent); err != nil {
				return err
			}
			failures = 0
		}
		if at.lastID == "" || !sleep(ctx, at.wait) {
			break
		}
		stream, _ = s.openStream(ctx, at.lastID) // It is tried again.
	}
	return errUnanswered
}

// startListening reads what the server says unasked. It holds the handshake
// until the stream is open, but not long: some servers send no header before their first event.
func (s *httpSession) startListening() {
	opening, opened := context.WithTimeout(s.ctx, reconnectWait)
	defer opened()
	go func() {
		at := position{wait: reconnectWait}
		for wait := at.wait; ; wait = min(2*wait, longestReconnectWait) {
			stream, err := s.openStream(s.ctx, at.lastID)
			opened()
			if status, isRefused := errors.AsType[statusError](err); isRefused && status != http.StatusConflict && status < http.StatusInternalServerError {
				return
			}
			if err == nil {
				if at.read(stream, s.takeEvent) != nil {
					at.lastID = "" // Or that event would come again.
				}
				wait = max(at.wait, reconnectWait)
			}
			if !sleep(s.ctx, wait) {
				return
			}
		}
	}()
	<-opening.Done()
}

// findInbox tries the older transport. There one stream first says where to post, then carries every message, and ends with the session.
func (s *httpSession) findInbox(ctx context.Context) bool {
	defer context.AfterFunc(ctx, s.end)()
	stream, err := s.openStream(s.ctx, "")
	if err != nil {
		return false
	}
	first := make(chan []byte, 1)
	go func() {
		defer s.end()
		announce := first
		_ = new(position).read(stream, func(name string, data []byte) { // The calls that wait are told that the stream has ended.
			if name == "endpoint" && announce != nil {
				announce <- data
				announce = nil
			}
			s.takeEvent(name, data)
		})
	}()
	select {
	case address := <-first:
		if inbox, err := s.remote.endpoint.Parse(string(address)); err == nil && s.remote.isOwnOrigin(inbox) {
			s.inbox = inbox
		}
	case <-s.ctx.Done():
	}
	return s.inbox != nil
}

// sleep reports whether the time has passed before ctx ended.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-time.After(duration):
		return true
	case <-ctx.Done():
		return false
	}
}
