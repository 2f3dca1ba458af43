package bench

import (
	"github.com/casbin/casbin/v2"
	"github.com/casbin/casbin/v2/model"
)

// casbinRoles gives each agent an enforcer of its own. Exact relations are role
// links, which Casbin looks up by hash, so that it scans only the agent's patterns.
func casbinRoles(w world) engine {
	enforcers := map[string]*casbin.Enforcer{}
	for agent, held := range w.held {
		enforcer := must(casbin.NewEnforcer(must(model.NewModelFromString(`
[request_definition]
r = sub, obj
[policy_definition]
p = obj
[role_definition]
g = _, _
[policy_effect]
e = some(where (p.eft == allow))
[matchers]
m = g(r.sub, r.obj) || keyMatch(r.obj, p.obj)`))))
		exact, patterns := flatten(held)
		for _, permission := range exact {
			must(enforcer.AddGroupingPolicy(agent, permission))
		}
		for _, pattern := range patterns {
			must(enforcer.AddPolicy(pattern))
		}
		enforcers[agent] = enforcer
	}
	var asked []string
	for _, q := range w.questions {
		asked = append(asked, q.asked.String())
	}
	return func(index int) bool {
		agent := w.questions[index].agent
		return must(enforcers[agent].Enforce(agent, asked[index]))
	}
}
