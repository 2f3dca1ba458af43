package bench

import (
	"fmt"
	"strings"

	"github.com/cedar-policy/cedar-go"

	"example.com/remit/rebac"
)

// cedarRules is how Cedar states the model: each agent has a policy set of its
// own, holding one policy over a set attribute for its direct relations, one
// for each wildcard or tool group, and one with a `like` for each pattern.
// Nothing about a question is worked out in advance.
func cedarRules(w world) engine {
	entities, policies := cedar.EntityMap{}, map[string]*cedar.PolicySet{}
	for agent, held := range w.held {
		var direct []cedar.Value
		conditions := []string{"principal.holds.contains(resource)"}
		var likes []string
		for _, p := range held {
			switch {
			case p.Object.Type == rebac.ToolGroup:
				for _, tool := range rebac.ToolsInGroup(p.Object.ID) {
					direct = append(direct, cedarUID(rebac.Use.On(rebac.Tool, tool)))
				}
			case p.Object.ID == "*":
				conditions = append(conditions, "resource is "+string(cedarUID(p).Type))
			case p.Object.IsPattern():
				likes = append(likes, fmt.Sprintf("context.id like %q", p.Object.ID))
			default:
				direct = append(direct, cedarUID(p))
			}
		}
		conditions = append(conditions, "resource is access::session && ("+strings.Join(likes, " || ")+")")
		policies[agent] = cedarPolicy(strings.Join(conditions, " || "))
		addEntity(entities, cedarAgent(agent), "holds", direct)
	}
	requests := cedarRequests(w)
	return func(index int) bool {
		decision, _ := cedar.Authorize(policies[w.questions[index].agent], entities, requests[index])
		return bool(decision)
	}
}

// cedarPrepared is the fastest that Cedar gets: one policy that intersects two
// sets. It has a head start, since the wildcards, patterns and tool groups that
// cover each object are matched before the clock starts.
func cedarPrepared(w world) engine {
	entities := cedar.EntityMap{}
	patterns := map[rebac.Permission]bool{}
	for agent, held := range w.held {
		var holds []cedar.Value
		for _, p := range held {
			holds = append(holds, cedarUID(p))
			if p.Object.IsPattern() || p.Object.Type == rebac.ToolGroup {
				patterns[p] = true
			}
		}
		addEntity(entities, cedarAgent(agent), "holds", holds)
	}
	for _, q := range w.questions {
		via := []cedar.Value{cedarUID(q.asked), cedarUID(rebac.Superadmin())}
		for pattern := range patterns {
			if rebac.NewSet(pattern).Check(q.asked).Allowed() {
				via = append(via, cedarUID(pattern))
			}
		}
		addEntity(entities, cedarUID(q.asked), "via", via)
	}
	policy, requests := cedarPolicy("principal.holds.containsAny(resource.via)"), cedarRequests(w)
	return func(index int) bool {
		decision, _ := cedar.Authorize(policy, entities, requests[index])
		return bool(decision)
	}
}

func cedarAgent(agent string) cedar.EntityUID {
	return cedar.NewEntityUID("agent", cedar.String(agent))
}

func cedarUID(p rebac.Permission) cedar.EntityUID {
	return cedar.NewEntityUID(cedar.EntityType(string(p.Relation)+"::"+string(p.Object.Type)), cedar.String(p.Object.ID))
}

func addEntity(entities cedar.EntityMap, uid cedar.EntityUID, attribute cedar.String, members []cedar.Value) {
	entities[uid] = cedar.Entity{UID: uid, Attributes: cedar.NewRecord(cedar.RecordMap{attribute: cedar.NewSet(members...)})}
}

func cedarPolicy(condition string) *cedar.PolicySet {
	return must(cedar.NewPolicySetFromBytes("", []byte("permit(principal, action, resource) when { "+condition+" };")))
}

func cedarRequests(w world) (requests []cedar.Request) {
	for _, q := range w.questions {
		requests = append(requests, cedar.Request{
			Principal: cedarAgent(q.agent),
			Action:    cedar.NewEntityUID("action", cedar.String(q.asked.Relation)),
			Resource:  cedarUID(q.asked),
			Context:   cedar.NewRecord(cedar.RecordMap{"id": cedar.String(q.asked.Object.ID)}),
		})
	}
	return requests
}
