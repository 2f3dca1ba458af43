// Package bench measures Remit beside its peers. It is a module of its own so
// that they stay out of the product's dependencies.
package bench

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cedar-policy/cedar-go"

	"example.com/remit/rebac"
)

const (
	relationCount = 10_000
	questionCount = 1024
)

type question struct {
	agent string
	asked rebac.Permission
}

// world is a set of relations, and questions that end at every step of the resolution order.
type world struct {
	held      map[string][]rebac.Permission
	questions []question
}

func newWorld(agents int) world {
	random := rand.New(rand.NewPCG(1, 2))
	w := world{held: map[string][]rebac.Permission{}}
	each := relationCount / agents
	for a := range agents {
		held := []rebac.Permission{rebac.Use.On(rebac.ToolGroup, "read-only"), rebac.Use.On(rebac.Tool, "Bash"), rebac.Execute.On(rebac.Group, "*")}
		for i := len(held); i < each; i++ {
			if i%10 == 0 {
				held = append(held, rebac.Access.On(rebac.Session, fmt.Sprintf("team%d-*", i)))
			} else {
				held = append(held, rebac.Execute.On(rebac.Executable, fmt.Sprint("program", i)))
			}
		}
		w.held[fmt.Sprint("agent", a)] = held
	}
	tools := rebac.Tools()
	for range questionCount {
		kinds := []rebac.Permission{
			rebac.Execute.On(rebac.Executable, fmt.Sprint("program", random.IntN(each))),
			rebac.Execute.On(rebac.Executable, fmt.Sprint("program", random.IntN(2*each))),
			rebac.Use.On(rebac.Tool, tools[random.IntN(len(tools))]),
			rebac.Access.On(rebac.Session, fmt.Sprintf("team%d-review", 5*random.IntN(each/5))),
			rebac.Execute.On(rebac.Group, "daemon"),
		}
		w.questions = append(w.questions, question{fmt.Sprint("agent", random.IntN(agents)), kinds[random.IntN(len(kinds))]})
	}
	return w
}

// engine answers the world's question of that index.
type engine func(index int) bool

func remitEngine(w world) engine {
	sets := map[string]*rebac.Set{}
	for agent, held := range w.held {
		sets[agent] = new(rebac.NewSet(held...))
	}
	return func(index int) bool {
		q := &w.questions[index]
		return sets[q.agent].Check(q.asked).Allowed()
	}
}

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
	set, err := cedar.NewPolicySetFromBytes("", []byte("permit(principal, action, resource) when { "+condition+" };"))
	if err != nil {
		panic(err)
	}
	return set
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

var (
	agentCounts = []int{100, 1}
	engines     = []struct {
		name  string
		build func(world) engine
	}{{"remit", remitEngine}, {"cedar-rules", cedarRules}, {"cedar-prepared", cedarPrepared}}
)

func TestEnginesAgree(t *testing.T) {
	for _, agents := range agentCounts {
		w := newWorld(agents)
		remit := remitEngine(w)
		for _, peer := range engines[1:] {
			answer, allowed := peer.build(w), 0
			for index, q := range w.questions {
				if answer(index) != remit(index) {
					t.Fatalf("%s and Remit differ on %v", peer.name, q)
				}
				if answer(index) {
					allowed++
				}
			}
			if allowed < questionCount/4 || allowed > questionCount*3/4 {
				t.Errorf("%d of %d questions are allowed, which is not a fair mix", allowed, questionCount)
			}
		}
	}
}

func BenchmarkRelationCheck(b *testing.B) {
	for _, agents := range agentCounts {
		w := newWorld(agents)
		for _, engine := range engines {
			b.Run(fmt.Sprintf("agents=%d/%s", agents, engine.name), func(b *testing.B) {
				answer := engine.build(w)
				b.ReportAllocs()
				for index := 0; b.Loop(); index++ {
					answer(index % questionCount)
				}
			})
		}
	}
}
