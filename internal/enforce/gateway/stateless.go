package gateway

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"example.com/remit/internal/policy"
)

// From revision 2026-07-28 on, MCP has no handshake: each request names its revision and the client's
// capabilities. A server cannot make a request, but answers with a question, and the client calls again.

const (
	firstStatelessRevision = "2026-07-28"
	discover               = "server/discover"
	// questionKey names Remit's among the questions of a result.
	questionKey = "remit"
	// longestQuestion bounds the wait for a client that never calls again.
	longestQuestion = time.Hour
)

func isStateless(request *jsonrpc.Request) bool {
	return parseObject(request.Params).object("_meta").text(mcp.MetaKeyProtocolVersion) >= firstStatelessRevision
}

// stateless is what the gateway keeps of a conversation in such a revision.
type stateless struct {
	// meta is what the gateway's own requests must carry.
	meta object

	mutex sync.Mutex
	// questions holds, by their request state, the calls that wait for the person's answer.
	questions map[string]question
	// resumed holds the id under which the client awaits each such call. It is not valid until the client has called again.
	resumed map[jsonrpc.ID]jsonrpc.ID
	// subscriptions are the ids of the requests that listen for changes of the tools.
	subscriptions []jsonrpc.ID
}

type question struct {
	call   jsonrpc.ID
	answer chan<- json.RawMessage
}

// startStateless learns from the server what it is, as a handshake would tell. It returns the answer for a client that asked.
func (s *session) startStateless(request *jsonrpc.Request) *jsonrpc.Response {
	meta := parseObject(request.Params).object("_meta")
	// An older server may not answer at all, and the client then starts a handshake.
	response, err := s.server.Load().await(s.untilHandshake, ownRequest(discover, object{"_meta": encode(meta)}))
	if err != nil {
		return failure(request.ID, jsonrpc.CodeMethodNotFound, "Remit: the server has not answered %s", discover)
	}
	result := parseObject(response.Result)
	if response.ID = request.ID; response.Error != nil || result["supportedVersions"] == nil {
		return response
	}
	if s.recognise(result.object("_meta").object(mcp.MetaKeyServerInfo)) {
		return s.startStateless(request)
	}
	s.greeted, s.canAsk = true, showsForms(meta.object(mcp.MetaKeyClientCapabilities))
	s.stateless.Store(&stateless{
		meta:      object{mcp.MetaKeyProtocolVersion: meta[mcp.MetaKeyProtocolVersion], mcp.MetaKeyClientCapabilities: []byte("{}")},
		questions: map[string]question{}, resumed: map[jsonrpc.ID]jsonrpc.ID{},
	})
	return edited(response, s.offerTools)
}

// askServer makes a request of the gateway's own.
func (s *session) askServer(ctx context.Context, method string, params object) (json.RawMessage, error) {
	if state := s.stateless.Load(); state != nil {
		meta := params.object("_meta")
		maps.Copy(meta, state.meta)
		params["_meta"] = encode(meta)
	}
	return s.server.Load().ask(ctx, method, params)
}

type callKey struct{}

// askClient puts a question to the client, in the course of the call that ctx belongs to.
func (s *session) askClient(ctx context.Context, method string, params object) (json.RawMessage, error) {
	state := s.stateless.Load()
	if state == nil {
		return s.client.ask(ctx, method, params)
	}
	call, token, answer := ctx.Value(callKey{}).(jsonrpc.ID), "remit-"+rand.Text(), make(chan json.RawMessage, 1)
	awaited := state.awaitedAs(call)
	state.mutex.Lock()
	state.questions[token], state.resumed[call] = question{call, answer}, jsonrpc.ID{}
	state.mutex.Unlock()
	s.client.send(&jsonrpc.Response{ID: awaited, Result: encode(object{
		"resultType": encode("input_required"), "requestState": encode(token),
		"inputRequests": encode(object{questionKey: encode(object{"method": encode(method), "params": encode(params)})}),
	})})
	select {
	case given := <-answer:
		return given, nil
	case <-ctx.Done():
	case <-time.After(longestQuestion):
	}
	state.mutex.Lock()
	defer state.mutex.Unlock()
	delete(state.questions, token)
	return nil, errors.New("the client did not call again")
}

// resume hands an answer to the call that waits for it, and reports whether a request brought one. It is that call which goes on, as it was judged.
func (s *session) resume(request *jsonrpc.Request) bool {
	state := s.stateless.Load()
	if state == nil {
		return false
	}
	params := parseObject(request.Params)
	state.mutex.Lock()
	asked, isAnswer := state.questions[params.text("requestState")]
	if delete(state.questions, params.text("requestState")); isAnswer {
		state.resumed[asked.call] = request.ID
	}
	state.mutex.Unlock()
	if isAnswer {
		s.settle(request.ID)
		asked.answer <- params.object("inputResponses")[questionKey]
	} else if responses := params.object("inputResponses"); len(responses) > 0 {
		for key, response := range responses {
			if parseObject(response)["roots"] != nil {
				responses[key] = encode(parseObject(s.narrowRoots(&jsonrpc.Response{Result: response}).Result))
			}
		}
		params["inputResponses"] = encode(responses)
		request.Params = encode(params)
	}
	return isAnswer
}

// awaitedAs returns the id under which the client awaits a call's answer, and forgets that.
func (state *stateless) awaitedAs(call jsonrpc.ID) jsonrpc.ID {
	state.mutex.Lock()
	defer state.mutex.Unlock()
	id, isResumed := state.resumed[call]
	if delete(state.resumed, call); isResumed {
		return id
	}
	return call
}

// firstID returns the id that a call had before the client called again.
func (state *stateless) firstID(id jsonrpc.ID) jsonrpc.ID {
	state.mutex.Lock()
	defer state.mutex.Unlock()
	for call, resumed := range state.resumed {
		if resumed == id {
			delete(state.resumed, call)
			return call
		}
	}
	return id
}

// typed returns a result with the type that each must have, which those of the gateway's own making lack.
func typed(result json.RawMessage) json.RawMessage {
	if result == nil {
		return nil
	}
	members := parseObject(result)
	if members["resultType"] != nil {
		return result
	}
	members["resultType"] = encode("complete")
	return encode(members)
}

// subscribe relays a request for notifications, without the resources that the agent may not read.
func (s *session) subscribe(request *jsonrpc.Request) {
	params := parseObject(request.Params)
	wanted := params.object("notifications")
	var readable []json.RawMessage
	for _, uri := range wanted.list("resourceSubscriptions") {
		if s.verdict(s.needsOf(s.resourceCall(object{"uri": uri}))) == policy.Allow {
			readable = append(readable, uri)
		}
	}
	if delete(wanted, "resourceSubscriptions"); readable != nil {
		wanted["resourceSubscriptions"] = encode(readable)
	}
	if state := s.stateless.Load(); state != nil && decoded[bool](wanted["toolsListChanged"]) {
		state.mutex.Lock()
		state.subscriptions = append(state.subscriptions, request.ID)
		state.mutex.Unlock()
	}
	params["notifications"] = encode(wanted)
	s.server.Load().relay(&jsonrpc.Request{ID: request.ID, Method: request.Method, Params: encode(params)}, s.answer)
}

// tellOfTools tells the client that its list of tools has changed, if it listens.
func (s *session) tellOfTools() {
	state := s.stateless.Load()
	if state == nil {
		s.client.send(&jsonrpc.Request{Method: toolsChanged})
		return
	}
	state.mutex.Lock()
	state.subscriptions = slices.DeleteFunc(state.subscriptions, func(id jsonrpc.ID) bool { return !s.isOwed(id) })
	open := slices.Clone(state.subscriptions)
	state.mutex.Unlock()
	for _, id := range open {
		s.client.send(&jsonrpc.Request{Method: toolsChanged, Params: encode(object{"_meta": encode(object{mcp.MetaKeySubscriptionID: encode(id.Raw())})})})
	}
}
