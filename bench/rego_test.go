package bench

import (
	"context"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
)

const opaPolicy = `package relations
allow if data.agents[input.agent].exact[input.asked]
allow if strings.any_prefix_match(input.asked, data.agents[input.agent].prefixes)`

// opaData is the world as opaPolicy reads it.
func opaData(w world) map[string]any {
	agents := map[string]any{}
	for agent, held := range w.held {
		exact, patterns := flatten(held)
		keys, prefixes := map[string]any{}, []any{}
		for _, permission := range exact {
			keys[permission] = true
		}
		for _, pattern := range patterns {
			prefixes = append(prefixes, pattern[:strings.IndexByte(pattern, '*')])
		}
		agents[agent] = map[string]any{"exact": keys, "prefixes": prefixes}
	}
	return map[string]any{"agents": agents}
}

// opaPrepared follows OPA's advice on performance: a prepared query, lookups by
// key, a store that holds parsed values, and inputs that are parsed in advance.
func opaPrepared(w world) engine {
	query := must(rego.New(
		rego.Query("data.relations.allow"),
		rego.Store(inmem.NewFromObjectWithOpts(opaData(w), inmem.OptReturnASTValuesOnRead(true))),
		rego.Module("relations.rego", opaPolicy),
	).PrepareForEval(context.Background()))
	var inputs []rego.EvalOption
	for _, q := range w.questions {
		inputs = append(inputs, rego.EvalParsedInput(must(ast.InterfaceToValue(map[string]string{"agent": q.agent, "asked": q.asked.String()}))))
	}
	return func(index int) bool { return must(query.Eval(context.Background(), inputs[index])).Allowed() }
}
