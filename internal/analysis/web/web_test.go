package web_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"strings"
	"testing"

	"example.com/remit/internal/analysis/web"
)

// meaningOf takes "METHOD /path", then "Name: value" lines, and after an empty line the body.
func meaningOf(t *testing.T, text string) web.Meaning {
	t.Helper()
	head, body, hasBody := strings.Cut(text, "\n\n")
	lines := strings.Split(head, "\n")
	method, path, _ := strings.Cut(lines[0], " ")
	address, err := url.Parse("https://example.com" + path)
	if err != nil {
		t.Fatal(err)
	}
	request := web.Request{Method: method, URL: address, Header: map[string][]string{}}
	request.RepoOfNode = func(id string) string { return map[string]string{"R1": "acme/app", "R2": "other/app"}[id] }
	for _, line := range lines[1:] {
		name, value, _ := strings.Cut(line, ": ")
		request.Header[name] = []string{value}
	}
	if hasBody {
		request.Body = func() []byte { return []byte(body) }
	}
	return request.Meaning()
}

func summary(m web.Meaning) string {
	words := m.Capability.String()
	for _, request := range m.Requests {
		words += strings.TrimRight(fmt.Sprint(" ", request.Repo, " ", request.Branch), " ")
	}
	return words
}

func graphQL(document string) string {
	body, _ := json.Marshal(map[string]any{"query": document, "variables": map[string]any{"o": "Acme", "input": map[string]string{"repositoryId": "R1"}}})
	return "POST /graphql\n\n" + string(body)
}

func TestWhatARequestNeeds(t *testing.T) {
	const fetch, app = "\nContent-Type: application/x-git-upload-pack-request\n\n", `repository(owner: $o, name: "app")`
	for request, want := range map[string]string{
		"GET /a": "read", "HEAD /a": "read", "OPTIONS /a": "read", "POST /a": "action", "TRACE /a": "action", "get /a": "action",
		"GET /a\n\nbody":                         "action",
		"GET /a\nUpgrade: websocket":             "action",
		"GET /a\nX-Http-Method-Override: DELETE": "action",
		"GET /a?_method=PUT":                     "action",

		"GET /Acme/App.git/info/refs?service=git-upload-pack":                                             "read acme/app",
		"GET /acme/app/info/refs?service=git-upload-pack&service=git-receive-pack":                        "write acme/app",
		"POST /group/sub/app.git/git-upload-pack" + fetch + "0014command=ls-refs\n0000":                   "read group/sub/app",
		"POST /acme/app/git-upload-pack" + fetch + "the project's source":                                 "action acme/app *",
		"POST /acme/app/git-upload-pack\n\n0000":                                                          "action acme/app *",
		"POST /acme/app.git/git-receive-pack\n\n0000":                                                     "write acme/app *",
		"POST /acme/app.git/info/lfs/objects/batch\n\n" + `{"operation":"download"}`:                      "read acme/app",
		"POST /acme/app.git/info/lfs/objects/batch\n\n" + `{"operation":"upload"}`:                        "write acme/app",
		"POST /acme/app.git/info/lfs/objects/batch\n\n" + `{"operation":"download","Operation":"upload"}`: "write acme/app",
		"PUT /acme/app.git/info/lfs/objects/abc/3\n\nabc":                                                 "write acme/app",
		"GET /acme/app.git/../../other/app.git/info/refs":                                                 "read",
		"GET /acme/app.git/%2e%2e/other/info/refs":                                                        "read",

		"POST /-/npm/v1/security/advisories/bulk\n\n{}": "read", "PUT /-/npm/v1/security/advisories/bulk\n\n{}": "action",

		"POST /api/v4/projects/7/packages/npm/-/npm/v1/security/audits\n\n{}": "read",
		// Each of these makes a file.
		"POST /api/v1/repos/acme/app/contents/-/npm/v1/security/audits\n\n{}":                              "action acme/app *",
		"POST /api/v1/repos/acme/app/contents/graphql\n\n" + `{"query":"{a}"}`:                             "action acme/app *",
		"POST /git/api/v1/repos/acme/app/contents/info/lfs/objects/batch\n\n" + `{"operation":"download"}`: "action",

		"POST /graphql\n\n" + `{"query":"{a}","operationName":"&query=mutation{b}&"}`:     "action",
		"POST /graphql\nContent-Type: application/json\n\n" + `{"query":"{a(b: \"&\")}"}`: "read",

		"GET /repos/acme/app/pulls": "read acme/app", "GET /api/v1/repos/acme/app": "read acme/app", "GET /api/v4/projects/acme%2Fapp/issues": "read acme/app",
		"GET /user": "read -", "GET /user/repos": "read", "PATCH /user": "action",
		"POST /repos/acme/app/pulls": "action acme/app", "POST /repos/acme/app/issues/1/comments": "action acme/app",
		"PUT /repos/acme/app/pulls/1/merge": "action acme/app *", "PATCH /repos/acme/app/git/refs/heads/main": "action acme/app *", "DELETE /repos/acme/app": "action acme/app *",

		graphQL(`{ anything }`): "read", graphQL(`{ viewer { login } }`): "read -", graphQL(`{ viewer { repositories { nodes { name } } } }`): "read",
		graphQL(`# mutation` + "\n" + `query { ` + app + ` { ...f } } fragment f on Repository { pullRequests { nodes { author { login } } } }`): "read acme/app",
		graphQL(`{ ` + app + ` { owner { repository(name: "secret") { id } } } }`):                                                               "read",
		graphQL(`{ ` + app + ` { id } b: repository(owner: "other", name: "app") { id } }`):                                                      "read acme/app other/app",
		graphQL(`{ ` + app + ` { ...f } } fragment f on Repository { ...f }`):                                                                    "read",
		graphQL(`{ search(query: "is:pr repo:acme/app") { issueCount } }`):                                                                       "read acme/app",
		graphQL(`{ search(query: "repo:acme/app OR secret") { issueCount } }`):                                                                   "read",
		graphQL(`query A { a } mutation B { b }`):                                                                                                "action", graphQL(`subscription { a }`): "action", graphQL(`{ a`): "action",
		graphQL(`mutation { createPullRequest(input: $input) { pullRequest { id } } }`):                        "action acme/app",
		graphQL(`mutation { mergePullRequest(input: {pullRequestId: "R1"}) { clientMutationId } }`):            "action acme/app *",
		graphQL(`mutation { transferIssue(input: {issueId: "R1", repositoryId: "R2"}) { clientMutationId } }`): "action",
		graphQL(`mutation { addComment(input: {subjectId: "unseen"}) { clientMutationId } }`):                  "action",
		"GET /graphql?query=mutation{a}": "action", "GET /graphql?query={a}": "read",
		"POST /graphql?query=mutation{a}\n\n" + `{"query":"{a}"}`:                  "action",
		"POST /graphql\n\n" + `{"query":"{a}","query":"mutation{a}"}`:              "action",
		"POST /graphql\n\n" + `{"query":"{a}","Query":"mutation{a}"}`:              "action",
		"POST /graphql\n\n" + `{"query":"{a}","extensions":{"persistedQuery":{}}}`: "action",
		"POST /graphql\n\n" + `[{"query":"{a}"},{"query":"{b}"}]`:                  "read",
		"POST /graphql\n\n" + `[{"query":"{a}"},{"query":"mutation{b}"}]`:          "action",
	} {
		if got := summary(meaningOf(t, request)); got != want {
			t.Errorf("%q: got %q, want %q", request, got, want)
		}
	}
}

func TestOnlyAPlainPathIsARoute(t *testing.T) {
	for path, want := range map[string]string{
		"/v1/search/a%20b?q=/x": "/v1/search/a b", "": "/", "/v1/": "/v1/", "/@scope%2fname": "/@scope%2Fname",
		"/v1/search/../admin": "", "/v1/search/..;/admin": "", "/v1/search/%2E%2E%2Fadmin": "", "/v1/search/%252e%252e/admin": "", "/v1//admin": "", "/v1/search/..%5Cadmin": "",
	} {
		if got := meaningOf(t, "GET "+path).Requests[0].Route; got != want {
			t.Errorf("%q: got %q, want %q", path, got, want)
		}
	}
}

func TestOnlyARepositorysOwnObjectsAreRemembered(t *testing.T) {
	m := meaningOf(t, graphQL(`{ r: repository(owner: $o, name: "app") { id parent { id } issues { nodes { id author { id } } } } }`))
	got := m.Nodes([]byte(`{"data":{"r":{"id":"R","parent":{"id":"P"},"issues":{"nodes":[{"id":"I","author":{"id":"U"}}]}}}}`))
	if want := map[string]string{"R": "acme/app", "I": "acme/app"}; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
