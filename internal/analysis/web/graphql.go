package web

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"

	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// mostTokens bounds the time and the depth that a document can take.
const mostTokens = 15_000

type graphQLCall struct {
	Query         string `json:"query"`
	OperationName string `json:"operationName"`
	// Variables and Extensions are JSON of any shape.
	Variables  map[string]any `json:"variables"`
	Extensions map[string]any `json:"extensions"`
}

// mayHoldFormFields reports whether a server could take the body for a form, and so find another query within one of its strings.
func (r Request) mayHoldFormFields() bool {
	types := r.Header["Content-Type"]
	return (len(types) != 1 || !strings.HasPrefix(types[0], "application/json")) && bytes.ContainsRune(r.Body(), '&')
}

// asGraphQL takes a request for a read if every operation in it is a query, whichever of them the server would run.
func (r Request) asGraphQL(m *Meaning, isPost bool) {
	var calls []graphQLCall
	switch query := r.URL.Query(); {
	case m.Capability == rawx.Read && len(query["query"]) == 0:
		return
	case m.Capability == rawx.Read:
		for _, document := range query["query"] {
			calls = append(calls, graphQLCall{Query: document})
		}
	case isPost && r.mayHoldFormFields():
		return
	case isPost:
		// A member that is not known here, such as a stored query's id, could be run in place of the text.
		body, strictly := r.Body(), json.RejectUnknownMembers(true)
		if calls = make([]graphQLCall, 1); json.Unmarshal(body, &calls[0], strictly) != nil && json.Unmarshal(body, &calls, strictly) != nil {
			return
		}
	}
	p := placer{repoOfNode: r.RepoOfNode, repos: map[policy.Request]bool{}}
	m.Capability = rawx.Action
	for _, call := range calls {
		document, err := parser.ParseQueryWithTokenLimit(&ast.Source{Input: call.Query}, mostTokens)
		if err != nil || len(document.Operations) == 0 || call.Extensions["persistedQuery"] != nil {
			return
		}
		p.placeAll(document, call.Variables)
	}
	if len(calls) > 0 && !p.changes {
		m.Capability = rawx.Read
	}
	if p.isLost || len(p.repos) == 0 {
		return
	}
	route := m.Requests[0].Route
	m.Requests = slices.SortedFunc(maps.Keys(p.repos), func(a, b policy.Request) int { return strings.Compare(a.Repo+a.Branch, b.Repo+b.Branch) })
	for i := range m.Requests {
		m.Requests[i].Route = route
	}
	if len(calls) == 1 && len(p.document.Operations) == 1 {
		m.Nodes = p.nodesIn
	}
}
