package gateway

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// owe notes that a request awaits its answer.
func (s *session) owe(id jsonrpc.ID) (isNew bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if _, isOwed := s.owed[id]; isOwed {
		return false
	}
	s.owed[id] = nil
	return true
}

func (s *session) isOwed(id jsonrpc.ID) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	_, isOwed := s.owed[id]
	return isOwed
}

// contextOf returns a context that ends when a request is answered or cancelled.
func (s *session) contextOf(request *jsonrpc.Request) context.Context {
	ctx, cancel := context.WithCancel(context.WithValue(s.ctx, callKey{}, request.ID))
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.owed[request.ID] = cancel
	return ctx
}

// settle ends the work on a request, and reports whether it was still owed an answer.
func (s *session) settle(id jsonrpc.ID) bool {
	s.mutex.Lock()
	cancel, wasOwed := s.owed[id]
	delete(s.owed, id)
	s.mutex.Unlock()
	if cancel != nil {
		cancel()
	}
	return wasOwed
}

// answer sends a response, unless the client has cancelled its request. Once the session is over, failOwed speaks.
func (s *session) answer(response *jsonrpc.Response) {
	if s.ctx.Err() == nil && s.settle(response.ID) {
		if state := s.stateless.Load(); state != nil {
			response.ID, response.Result = state.awaitedAs(response.ID), typed(response.Result)
		}
		if response.ID.IsValid() {
			s.client.send(response)
		}
		s.stopIfDone()
	}
}

func (s *session) stopIfDone() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.inputEnded && len(s.owed) == 0 {
		s.stop(errClientLeft)
	}
}

// failOwed tells the client why the requests that are still open will get no other answer.
func (s *session) failOwed(cause error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for id := range s.owed {
		s.client.send(failure(id, jsonrpc.CodeInternalError, "Remit: %v", cause))
	}
	clear(s.owed)
}

// later answers a request by work that may wait, and that the client may cancel.
func (s *session) later(request *jsonrpc.Request, work func(context.Context) *jsonrpc.Response) {
	ctx := s.contextOf(request)
	go func() { s.answer(work(ctx)) }()
}
