package bench

import (
	"fmt"
	"math/rand/v2"
	"testing"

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

func newWorld(agents int) world { return newWorldOf(relationCount, agents) }

func newWorldOf(relations, agents int) world {
	random := rand.New(rand.NewPCG(1, 2))
	w := world{held: map[string][]rebac.Permission{}}
	each := relations / agents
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
	sets := map[string]rebac.Set{}
	for agent, held := range w.held {
		sets[agent] = rebac.NewSet(held...)
	}
	return func(index int) bool {
		q := &w.questions[index]
		return sets[q.agent].Check(q.asked).Allowed()
	}
}

// flatten spells a subject's permissions for a peer: the exact ones, with tool groups expanded, and the patterns.
func flatten(held []rebac.Permission) (exact, patterns []string) {
	for _, p := range held {
		switch {
		case p.Object.Type == rebac.ToolGroup:
			for _, tool := range rebac.ToolsInGroup(p.Object.ID) {
				exact = append(exact, rebac.Use.On(rebac.Tool, tool).String())
			}
		case p.Object.IsPattern():
			patterns = append(patterns, p.String())
		default:
			exact = append(exact, p.String())
		}
	}
	return exact, patterns
}

var (
	agentCounts = []int{100, 1}
	peers       = []struct {
		name  string
		build func(world) engine
	}{{"cedar", cedarRules}, {"cedar-prepared", cedarPrepared}, {"casbin", casbinRoles}, {"opa", opaPrepared}}
)

// BenchmarkRelationCheck answers the same questions with Remit and with each peer, once they are seen to agree.
func BenchmarkRelationCheck(b *testing.B) {
	for _, agents := range agentCounts {
		w := newWorld(agents)
		remit := remitEngine(w)
		for _, peer := range peers {
			b.Run(fmt.Sprintf("agents=%d/%s", agents, peer.name), func(b *testing.B) {
				other := peer.build(w)
				for index, q := range w.questions {
					if other(index) != remit(index) {
						b.Fatalf("%s and Remit differ on %v", peer.name, q)
					}
				}
				if allowed := remit.answerAll(); allowed < questionCount/4 || allowed > questionCount*3/4 {
					b.Fatalf("%d of %d questions are allowed, which is not a fair mix", allowed, questionCount)
				}
				// With turns of like length, neither spends its own refilling the caches that the other emptied.
				const passes = 10
				own, theirs := medians(b, func() {
					for range passes {
						remit.answerAll()
					}
				}, func() { other.answerAll() })
				own /= passes
				b.ReportMetric(float64(own)/questionCount, "remit-ns")
				b.ReportMetric(float64(theirs)/questionCount, "peer-ns")
				b.ReportMetric(float64(theirs)/float64(own), "×faster")
				b.ReportMetric(testing.AllocsPerRun(10, func() { remit.answerAll() }), "remit-allocs")
			})
		}
	}
}

func (e engine) answerAll() (allowed int) {
	for index := range questionCount {
		if e(index) {
			allowed++
		}
	}
	return allowed
}
