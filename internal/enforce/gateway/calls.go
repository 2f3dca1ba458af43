package gateway

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/analysis/mcptools"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/text"
)

func (s *session) callTool(request *jsonrpc.Request) {
	params := parseObject(request.Params)
	call, err := s.parseCall(params.text("name"), params)
	switch {
	case err != nil:
		s.answer(s.refuse(request, call, err))
	case s.isHeld(call.Tool):
		s.answer(s.refuse(request, call, s.errHeld(call.Tool)))
	case s.isExplain(call.Tool):
		s.later(request, func(ctx context.Context) *jsonrpc.Response {
			return &jsonrpc.Response{ID: request.ID, Result: s.explain(ctx, object(call.Arguments))}
		})
	case s.browser != nil:
		awaitTurn := s.browser.queue()
		s.later(request, func(ctx context.Context) *jsonrpc.Response {
			done := awaitTurn()
			defer done()
			return s.browser.call(ctx, request, call)
		})
	default:
		// This comes in order with the client's other messages, and the server answers it at once.
		if call.Base, err = s.baseOf(s.ctx, call); err != nil {
			s.answer(s.refuse(request, call, err))
			return
		}
		s.govern(pinned(request, call), call)
	}
}

// parseCall returns the call of a tool with the "arguments" in params.
func (s *session) parseCall(tool string, params object) (mcptools.Call, error) {
	call := mcptools.Call{Server: s.name, Tool: tool, Arguments: decoded[mcptools.Arguments](params["arguments"]), Dir: s.Dir}
	if tool == "" {
		return call, errors.New("the call names no tool")
	}
	if written := params["arguments"]; call.Arguments == nil && written != nil && string(written) != "null" {
		return call, errors.New("the arguments are not an object")
	}
	outline, err := s.Governor.Outline(s.Agent)
	if err == nil {
		call.Classes = outline.Definition().ToolClasses
	}
	return call, err
}

// needsOf returns what a call needs by each description of tools that the policy has.
func (s *session) needsOf(call mcptools.Call) []policy.Need {
	outline, err := s.Governor.Outline(s.Agent)
	if err != nil {
		return append(call.Needs(), policy.Refuse(err))
	}
	return outline.NeedsByEach(func(described policy.Descriptions) []policy.Need {
		call.Classes = described.ToolClasses
		return call.Needs()
	})
}

// pinned returns the request with its paths as they are judged.
func pinned(request *jsonrpc.Request, call mcptools.Call) *jsonrpc.Request {
	arguments := call.Pinned()
	if arguments == nil {
		return request
	}
	params := parseObject(request.Params)
	params["arguments"] = encode(arguments)
	return &jsonrpc.Request{ID: request.ID, Method: request.Method, Params: encode(params)}
}

// govern forwards a request if the call that it amounts to is permitted.
func (s *session) govern(request *jsonrpc.Request, call mcptools.Call) {
	switch ruling, err := s.Governor.Enforce(s.question(call, s.needsOf(call))); {
	case err != nil:
		s.answer(denial(request, cannotJudge(err)))
	case ruling.Verdict.Passes():
		s.server.Load().relay(request, s.answer)
	case ruling.Verdict == policy.Prompt:
		s.later(request, func(ctx context.Context) *jsonrpc.Response {
			if why := s.confirm(ctx, call, ruling, func() ([]policy.Need, error) { return s.needsOf(call), nil }); why != "" {
				return denial(request, why)
			}
			return s.forward(ctx, request)
		})
	default:
		s.answer(denial(request, ruling.Explain()))
	}
}

func (s *session) forward(ctx context.Context, request *jsonrpc.Request) *jsonrpc.Response {
	response, err := s.server.Load().await(ctx, request)
	if err != nil {
		return failure(request.ID, jsonrpc.CodeInternalError, "Remit: %v", err)
	}
	return response
}

func (s *session) question(call mcptools.Call, needs []policy.Need) governor.Request {
	url, path := call.Subject()
	return governor.Request{
		Point: audit.Gateway, Agent: s.Agent, Session: s.id, Getenv: os.Getenv, CanPrompt: s.canAsk,
		Tool: call.Name(), Input: analysis.Input{URL: url, Path: path}, Needs: needs,
	}
}

// refuse logs and answers a call that could not be judged.
func (s *session) refuse(request *jsonrpc.Request, call mcptools.Call, cause error) *jsonrpc.Response {
	return denial(request, cannotJudge(s.Governor.LogFailure(s.question(call, nil), cause)))
}

// verdict decides without logging.
func (s *session) verdict(needs []policy.Need) policy.Verdict {
	ruling, err := s.Governor.Preview(s.question(mcptools.Call{}, needs))
	if err != nil {
		return policy.Deny
	}
	return ruling.Verdict
}

// confirm puts a call to the person, and returns why it may not go on, or "". An
// answer takes time, in which a page or a link may change, so the needs are then found again.
func (s *session) confirm(ctx context.Context, call mcptools.Call, ruling governor.Ruling, needsNow func() ([]policy.Need, error)) string {
	url, path := call.Subject()
	question := fmt.Sprintf("Remit: the agent calls %s.\n%s", text.Printable(strings.Join(strings.Fields(call.Name()+" "+url+" "+path), " ")), ruling.Question())
	answer, err := s.askClient(ctx, "elicitation/create", object{
		"message": encode(question), "requestedSchema": []byte(`{"type":"object","properties":{}}`),
	})
	if err != nil {
		return ruling.Explain() + "\nThe person in charge could not be asked: " + err.Error()
	}
	allowed := parseObject(answer).text("action") == "accept"
	if err := s.Governor.LogAnswer(s.question(call, nil), ruling, allowed); err != nil {
		return cannotJudge(err)
	}
	if !allowed {
		return ruling.Explain() + "\nThe person in charge was asked, and did not allow it."
	}
	needs, err := needsNow()
	if err != nil {
		return cannotJudge(err)
	}
	again := s.question(call, needs)
	again.Approved = ruling.Approved()
	later, err := s.Governor.Preview(again)
	if err == nil && !later.Verdict.Passes() {
		err = errors.New("what it touches changed while the person in charge was being asked: call it again")
	}
	if err != nil {
		return cannotJudge(s.Governor.LogFailure(s.question(call, nil), err))
	}
	return ""
}

// probe calls a tool for the gateway's own information. The client never sees the result.
func (s *session) probe(ctx context.Context, tool string, arguments object) (toolResult, error) {
	result, err := s.askServer(ctx, "tools/call", object{"name": encode(tool), "arguments": encode(arguments)})
	return decoded[toolResult](result), err
}
