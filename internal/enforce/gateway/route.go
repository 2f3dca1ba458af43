package gateway

import (
	"cmp"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"example.com/remit/internal/analysis/mcptools"
)

// route says what becomes of each message of the client's.
func (s *session) route(request *jsonrpc.Request) {
	method := request.Method
	switch {
	case !request.IsCall():
		s.notify(request)
	case !s.greeted && method != "initialize" && (method == discover || isStateless(request)):
		if response := s.startStateless(request); method == discover || !s.greeted {
			s.answer(response)
		} else {
			s.route(request)
		}
	case method == discover:
		s.server.Load().relay(request, func(response *jsonrpc.Response) { s.answer(edited(response, addToolsCapability)) })
	case method == "initialize" && (!s.greeted || s.stateless.Swap(nil) != nil):
		// A client that has learnt the server's revisions may choose an older one.
		s.answer(s.greet(request))
	case method == "initialize", method != "ping" && !s.greeted:
		s.answer(failure(request.ID, jsonrpc.CodeInvalidRequest, "Remit: a session starts with initialize, once"))
	case s.resume(request):
	case method == "subscriptions/listen":
		s.subscribe(request)
	case method == "tools/call":
		s.callTool(request)
	case method == "tools/list":
		s.listTools(request)
	case method == "resources/read", method == "resources/subscribe":
		s.govern(request, s.resourceCall(parseObject(request.Params)))
	case method == "prompts/get":
		s.govern(request, s.retrieval(mcptools.GetPrompt, nil))
	case method == "completion/complete":
		s.govern(request, s.completionCall(parseObject(request.Params).object("ref")))
	case method == "resources/list":
		s.listRetrievable(request, "resources", s.resourceCall)
	case method == "resources/templates/list":
		s.listRetrievable(request, "resourceTemplates", func(object) mcptools.Call { return s.retrieval(mcptools.ReadResource, nil) })
	case method == "prompts/list":
		s.listRetrievable(request, "prompts", func(object) mcptools.Call { return s.retrieval(mcptools.GetPrompt, nil) })
	case isBookkeeping(method):
		s.server.Load().relay(request, s.answer)
	default:
		// A method that Remit does not know may do anything that a tool may.
		s.govern(request, mcptools.Call{Server: s.name, Tool: "method/" + method, Dir: s.Dir})
	}
}

// isBookkeeping reports whether a method reaches nothing new. A task is what an already judged call became.
func isBookkeeping(method string) bool {
	switch method {
	case "ping", "logging/setLevel", "resources/unsubscribe", "tasks/get", "tasks/result", "tasks/list", "tasks/cancel":
		return true
	}
	return false
}

func (s *session) notify(notification *jsonrpc.Request) {
	if !strings.HasPrefix(notification.Method, "notifications/") {
		warn(s.Stderr, "dropped a %s that has no id", notification.Method)
		return
	}
	server := s.server.Load()
	if notification.Method == cancelled {
		id := parseObject(notification.Params).id("requestId")
		if state := s.stateless.Load(); state != nil {
			id = state.firstID(id)
		}
		server.forget(id)
		s.settle(id)
	}
	server.send(notification)
}

// greet relays the handshake, and learns from it what each side is.
func (s *session) greet(request *jsonrpc.Request) *jsonrpc.Response {
	response, err := s.server.Load().await(s.ctx, request)
	if err != nil {
		return failure(request.ID, jsonrpc.CodeInternalError, "Remit: %v", err)
	}
	if response.Error != nil {
		return response
	}
	if s.recognise(parseObject(response.Result).object("serverInfo")) {
		return s.greet(request)
	}
	s.greeted, s.canAsk = true, showsForms(parseObject(request.Params).object("capabilities"))
	return edited(response, s.offerTools)
}

// recognise takes a server's word for its name, if nothing else gave one. It reports whether that was a browser's, which has been started again behind the proxy.
func (s *session) recognise(serverInfo object) (isRestarted bool) {
	if s.name != "" {
		return false
	}
	if s.name = cmp.Or(mcptools.ServerNamed(serverInfo.text("name")), "unnamed"); !mcptools.IsBrowser(s.name) {
		return false
	}
	if err := s.connect(); err != nil {
		s.stop(err)
	}
	return true
}

func (s *session) offerTools(greeting object) {
	s.noTools = greeting.object("capabilities")["tools"] == nil
	addToolsCapability(greeting)
}

// addToolsCapability is for every server, since each has the tool explain, and a list that changes with the policy.
func addToolsCapability(greeting object) {
	capabilities := greeting.object("capabilities")
	tools := capabilities.object("tools")
	tools["listChanged"] = encode(true)
	capabilities["tools"] = encode(tools)
	greeting["capabilities"] = encode(capabilities)
}

// showsForms reports whether a client can put a question to the person. An elicitation that names no mode has that one.
func showsForms(capabilities object) bool {
	modes := decoded[object](capabilities["elicitation"])
	return modes != nil && (modes["form"] != nil || modes["url"] == nil)
}

func (s *session) retrieval(tool string, arguments mcptools.Arguments) mcptools.Call {
	return mcptools.Call{Server: s.name, Tool: tool, Arguments: arguments, Retrieval: true, Dir: s.Dir}
}

func (s *session) resourceCall(params object) mcptools.Call {
	return s.retrieval(mcptools.ReadResource, mcptools.Arguments{"uri": params["uri"]})
}

func (s *session) completionCall(reference object) mcptools.Call {
	if reference.text("type") == "ref/prompt" {
		return s.retrieval(mcptools.GetPrompt, nil)
	}
	return s.retrieval(mcptools.ReadResource, nil)
}
