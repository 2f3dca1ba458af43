package gateway

import (
	"maps"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"example.com/remit/internal/analysis/mcptools"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// listTools relays one page of tools, less those that the agent could never use. The last page gains explain.
func (s *session) listTools(request *jsonrpc.Request) {
	filter := func(response *jsonrpc.Response) {
		outline, err := s.Governor.Outline(s.Agent)
		if err == nil {
			err = s.pin(parseObject(response.Result).list("tools"))
		}
		if err != nil {
			s.answer(denial(request, cannotJudge(err)))
			return
		}
		s.answer(edited(response, func(page object) {
			s.keepFromCaches(page)
			tools := keep(page.list("tools"), func(tool object) bool { return s.noteListed(outline, tool.text("name")) })
			if page.text("nextCursor") == "" {
				tools = append(tools, s.explainTool())
			}
			page["tools"] = encode(tools)
		}))
	}
	if s.noTools {
		filter(&jsonrpc.Response{ID: request.ID})
		return
	}
	s.server.Load().relay(request, filter)
}

// listRetrievable relays one page of resources or prompts, less those that would be refused.
func (s *session) listRetrievable(request *jsonrpc.Request, member string, callFor func(item object) mcptools.Call) {
	s.server.Load().relay(request, func(response *jsonrpc.Response) {
		s.answer(edited(response, func(page object) {
			s.keepFromCaches(page)
			page[member] = encode(keep(page.list(member), func(item object) bool { return s.verdict(callFor(item).Needs()) != policy.Deny }))
		}))
	})
}

// keepFromCaches marks a list that depends on the policy.
func (s *session) keepFromCaches(page object) {
	if s.stateless.Load() != nil {
		page["ttlMs"], page["cacheScope"] = encode(0), encode("private")
	}
}

func (s *session) noteListed(outline *policy.Outline, tool string) (shown bool) {
	shown = s.couldUse(outline, tool) && !s.isHeld(tool)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.listed[tool] = shown
	return shown
}

// toolsHaveChanged judges each listed tool again, so that one change of policy is reported once.
func (s *session) toolsHaveChanged() (changed bool) {
	s.mutex.Lock()
	listed := maps.Clone(s.listed)
	s.mutex.Unlock()
	if len(listed) == 0 {
		return false
	}
	outline, err := s.Governor.Outline(s.Agent)
	if err != nil {
		return false // The next call reports it.
	}
	for tool, wasShown := range listed {
		if s.noteListed(outline, tool) != wasShown {
			changed = true
		}
	}
	return changed
}

// couldUse reports whether any call of a tool could pass. It errs towards yes, since each call is judged anyway.
func (s *session) couldUse(p *policy.Outline, tool string) bool {
	call := mcptools.Call{Server: s.name, Tool: tool}
	entry := mcptools.Lookup(s.name, tool, p.Definition().ToolClasses)
	use := policy.Use{Relation: call.Relation(), Least: entry.Least(), Endpoint: call.Endpoint()}
	if entry.IsOnAPage() {
		use.Kinds = []rawx.Kind{rawx.Host, rawx.Path}
	} else if entry.On == "" {
		use.Kinds, use.Endpoint = []rawx.Kind{rawx.Path}, rawx.Resource{}
	}
	return p.CouldPermit(use, s.canAsk)
}
