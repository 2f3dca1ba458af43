package authzen

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/remit/internal/governor/governortest"
	"example.com/remit/internal/state/audit"
)

const testPolicy = `
agents:
  dev:
    mode: observe
    toolgroups: [read-only]
    allowedSessions: [dev-*]
    grants:
      - {id: project, paths: {allow: [./**], deny: [./secrets/**]}, allowed: [read, write]}
      - {id: crm, hosts: {allow: ["*.crm.example.com"]}, endpoints: {allow: ["mcp:git*"]}, allowed: [read]}
`

func post(handler http.HandlerFunc, body string) *httptest.ResponseRecorder {
	return postAs(handler, "application/json; charset=utf-8", body)
}

func postAs(handler http.HandlerFunc, contentType, body string) *httptest.ResponseRecorder {
	response, request := httptest.NewRecorder(), httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body))
	request.Header.Set("Content-Type", contentType)
	handler(response, request)
	return response
}

func question(action, resourceType, id string) string {
	return fmt.Sprintf(`{"subject":{"type":"agent","id":"dev"},"action":{"name":%q},"resource":{"type":%q,"id":%q},"context":{"session":{}},"x":1}`,
		action, resourceType, id)
}

func TestEvaluation(t *testing.T) {
	w := governortest.New(t, testPolicy)
	w.Link("notes", w.Write("secrets/key", "k"))
	api := New(w.Governor, prometheus.NewRegistry())
	for _, c := range []struct{ action, resourceType, id, want string }{
		{"use", "tool", "Read", `"decision":true`},
		{"access", "session", "dev-1", `"decision":true`},
		{"use", "tool", "Bash", "agent:dev requires use on tool:Bash"},
		{"read,write", "path", w.Path("new.txt"), `"decision":true`},
		{"read", "path", w.Path("notes"), "carved out by grant project"},
		{"read", "path", "new.txt", "not absolute"},
		{"read", "host", "App.CRM.example.com.", `"decision":true`},
		{"read", "host", "https://app.crm.example.com:8443/x", `"decision":true`},
		{"read", "host", "https://app.crm.example.com@evil.example/", "host:evil.example"},
		{"write", "host", "app.crm.example.com", "requires write on host"},
		{"read", "endpoint", "mcp:github", `"decision":true`},
		{"fly", "host", "app.crm.example.com", "unknown capability"},
		{"use", "record", "1", "unknown type"},
		{"use", "tool:Read", "x", "holds a colon"},
	} {
		response := post(api.ServeEvaluation, question(c.action, c.resourceType, c.id))
		body := response.Body.String()
		if response.Code != http.StatusOK || !strings.Contains(body, c.want) || strings.Contains(body, `"decision":true`) != strings.Contains(c.want, "true") {
			t.Errorf("%v: %d %s", c, response.Code, body)
		}
	}
}

func TestBatch(t *testing.T) {
	w := governortest.New(t, testPolicy)
	api := New(w.Governor, prometheus.NewRegistry())
	for _, c := range []struct {
		semantic string
		want     []bool
		logged   uint64
	}{{"execute_all", []bool{true, false, false, true}, 3}, {"deny_on_first_deny", []bool{true, false}, 1}, {"permit_on_first_permit", []bool{true}, 1}} {
		before, _ := w.Log().Head()
		response := post(api.ServeEvaluations, `{"subject":{"type":"agent","id":"dev"},"action":{"name":"use"},"context":{"session":"s1"},
			"options":{"evaluations_semantic":"`+c.semantic+`"},"evaluations":[{"resource":{"type":"tool","id":"Read"}},{},
			{"resource":{"type":"tool","id":"Bash"}},{"action":{"name":"access"},"resource":{"type":"session","id":"dev-2"}}]}`)
		var body struct{ Evaluations []answer }
		if err := json.Unmarshal(response.Body.Bytes(), &body); err != nil {
			t.Fatal(err, response.Body)
		}
		var got []bool
		for _, reply := range body.Evaluations {
			got = append(got, reply.Decision)
		}
		if after, _ := w.Log().Head(); !slices.Equal(got, c.want) || after.Seq-before.Seq != c.logged {
			t.Errorf("%s: %s with %d lines logged", c.semantic, response.Body, after.Seq-before.Seq)
		}
		if line, err := w.Log().Find(body.Evaluations[0].Context.ID); err != nil || line.Point != audit.API || line.Session != "s1" {
			t.Errorf("logged %s, %v", line.Line, err)
		}
	}
	if body := post(api.ServeEvaluations, question("use", "tool", "Read")).Body.String(); !strings.HasPrefix(body, `{"decision":true`) {
		t.Errorf("a batch with no evaluations gave %s", body)
	}
}

func TestConcurrentCallersGetTheirOwnAnswers(t *testing.T) {
	const callers, each = 16, 50
	w := governortest.New(t, testPolicy)
	api := New(w.Governor, prometheus.NewRegistry())
	before, _ := w.Log().Head()
	var all sync.WaitGroup
	for caller := range callers {
		all.Go(func() {
			for i := range each {
				session, want := fmt.Sprintf("ops-%d-%d", caller, i), fmt.Sprintf(`"session:ops-%d-%d"`, caller, i)
				if (caller+i)%2 == 0 {
					session, want = "dev-1", `"decision":true`
				}
				if body := post(api.ServeEvaluation, question("access", "session", session)).Body.String(); !strings.Contains(body, want) {
					t.Errorf("%s: %s", session, body)
				}
			}
		})
	}
	all.Wait()
	if after, _ := w.Log().Head(); after.Seq-before.Seq != callers*each {
		t.Errorf("logged %d lines", after.Seq-before.Seq)
	}
}

func TestBadRequests(t *testing.T) {
	api := New(governortest.New(t, testPolicy).Governor, prometheus.NewRegistry())
	batchOf := func(n int) string { return `{"evaluations":[{}` + strings.Repeat(",{}", n-1) + `]}` }
	for _, c := range []struct {
		body   string
		status int
		want   string
	}{
		{"", 400, "not one JSON object"},
		{`{}{}`, 400, "not one JSON object"},
		{`{"subject":"dev"}`, 400, "subject cannot be a JSON string"},
		{`{"Subject":{"type":"agent","id":"dev"}}`, 400, "a subject is required"},
		{`{"subject":{"type":"agent","id":"dev","id":"main"}}`, 400, "duplicate"},
		{`{"resource":{"properties":[]}}`, 400, "resource.properties cannot be a JSON array"},
		{"\ufeff{}", 400, "a subject is required"},
		{`{"subject":{"type":"agent","id":"dev"}}`, 400, "an action is required"},
		{"{\"x\":\"\xff\"}", 400, "not UTF-8"},
		{`{"evaluations":[{}],"options":{"evaluations_semantic":"any"}}`, 400, "unknown evaluations_semantic"},
		{batchOf(maxBatch), 200, "a subject is required"},
		{batchOf(maxBatch + 1), 413, "the limit is 1000"},
		{strings.Repeat(" ", maxBody+1), 413, "limit of 1 MiB"},
	} {
		if response := post(api.ServeEvaluations, c.body); response.Code != c.status || !strings.Contains(response.Body.String(), c.want) {
			t.Errorf("%.60q: %d %.200s", c.body, response.Code, response.Body)
		}
	}
}

func TestNothingIsAllowedUnlogged(t *testing.T) {
	w := governortest.New(t, testPolicy)
	log := filepath.Join(w.Home(), "audit.jsonl")
	if os.Remove(log) != nil || os.Mkdir(log, 0o700) != nil {
		t.Fatal("cannot break the log")
	}
	if response := post(New(w.Governor, prometheus.NewRegistry()).ServeEvaluation, question("use", "tool", "Read")); response.Code != http.StatusInternalServerError {
		t.Errorf("%d %s", response.Code, response.Body)
	}
}

// An agent that holds nothing is allowed nothing but what the scope rules leave open, whatever is sent.
func FuzzEvaluations(f *testing.F) {
	f.Add(question("use", "tool", "Read"))
	f.Add(`{"evaluations":[` + question("read", "host", "http://[::1]/") + `,null]}`)
	api := New(governortest.New(f, "agents: {dev: {}}").Governor, prometheus.NewRegistry())
	mayBeOpen := regexp.MustCompile(`"(group|access|modify|view|owner)"|\\u`)
	f.Fuzz(func(t *testing.T, body string) {
		if response := post(api.ServeEvaluations, body); response.Code == http.StatusOK && strings.Contains(response.Body.String(), `{"decision":true`) && !mayBeOpen.MatchString(body) {
			t.Errorf("%s", response.Body)
		}
	})
}

func TestOnlyTheExactKeysOfJSONCount(t *testing.T) {
	api := New(governortest.New(t, testPolicy+"  main:\n").Governor, prometheus.NewRegistry())
	asMain := strings.Replace(question("use", "tool", "Bash"), `"x":1`, `"Subject":{"type":"agent","id":"main"}`, 1)
	if body := post(api.ServeEvaluation, asMain).Body.String(); !strings.Contains(body, "agent:dev requires use on tool:Bash") {
		t.Errorf("got %s", body)
	}
	for _, contentType := range []string{"text/plain", "application/x-www-form-urlencoded", ""} {
		if response := postAs(api.ServeEvaluation, contentType, question("use", "tool", "Read")); response.Code != http.StatusBadRequest {
			t.Errorf("%q: %d %s", contentType, response.Code, response.Body)
		}
	}
}

func TestAnArgumentThatCannotBeJudgedIsAnError(t *testing.T) {
	w := governortest.New(t, `agents: {dev: {mode: observe, templates: [full-access], groups: [daemon],
  grants: [{id: all, paths: {allow: [/**]}, endpoints: {allow: ["*"]}, allowed: [read, write, action, execute]}]}}`)
	api := New(w.Governor, prometheus.NewRegistry())
	for _, c := range []struct{ action, resource, want string }{
		{`"use"`, `"tool","id":"Bash","properties":{"command":"ls","cwd":"/","timeout":5}`, ""},
		{`"use"`, `"tool","id":"Read","properties":{"file_path":"/etc/hostname"}`, ""},
		{`"use"`, `"tool","id":"Bash","properties":{"command":"ls"}`, "needs the property cwd"},
		{`"use"`, `"tool","id":"Bash","properties":{"command":"ls","cwd":"src"}`, "not absolute"},
		{`"use"`, `"tool","id":"Bash","properties":{"command":"ls","cwd":1}`, "cwd must be"},
		{`"use"`, `"tool","id":"Bash","properties":{"cwd":"/"}`, "command"},
		{`"use"`, `"tool","id":"Bash","properties":{"command":["ls"],"cwd":"/"}`, "command"},
		{`"use"`, `"tool","id":"Bash","properties":{"command":"ls","Command":"cat .env","cwd":"/"}`, "cannot be judged: Command"},
		{`"use"`, `"tool","id":"Bash","properties":{"command":"ls '","cwd":"/"}`, "quote"},
		{`"use"`, `"tool","id":"Read","properties":{"file_path":".env"}`, "working directory"},
		{`"use"`, `"tool","id":"Grep","properties":{"pattern":"KEY"}`, "working directory"},
		{`"use"`, `"tool","id":"Read","properties":{"file_path":"/a","url":"https://a.example"}`, "cannot be judged: url"},
		{`"use"`, `"tool","id":"bash","properties":{"command":"cat .env","cwd":"/"}`, "cannot be judged: command"},
		{`"use"`, `"tool","id":"WebFetch","properties":{"url":"ftp://a.example"}`, "scheme"},
		{`"use","properties":{"command":"cat .env"}`, `"tool","id":"Bash"`, "judged only among"},
		{`"use","properties":{"path":"/etc"}`, `"tool","id":"Grep"`, "judged only among"},
		{`"use","properties":{"Command":"cat .env"}`, `"tool","id":"Bash"`, "judged only among"},
		{`"use","properties":{"method":"GET"}`, `"tool","id":"Bash"`, ""},
		{`"use"`, `"tool","id":"mcp__crm__load","properties":{"file":".env","cwd":"/"}`, ""},
		{`"use"`, `"tool","id":"mcp__crm__load","properties":{"file":".env"}`, "working directory"},
		{`"execute"`, `"group","id":"sessions_send","properties":{"Operand":"other"}`, "cannot be judged: Operand"},
		{`"execute"`, `"executable","id":"cat","properties":{"command":"cat .env"}`, "judged only among"},
		{`"execute"`, `"group","id":"daemon","properties":{"operand":7}`, "operand must be a string"},
	} {
		response := post(api.ServeEvaluation, `{"subject":{"type":"agent","id":"dev"},"action":{"name":`+c.action+`},"resource":{"type":`+c.resource+`}}`)
		var got answer
		if err := json.Unmarshal(response.Body.Bytes(), &got); err != nil || got.Decision != (c.want == "") ||
			c.want != "" && (got.Context.Error == nil || got.Context.Verdict != "deny" || !strings.Contains(got.Context.Error.Message, c.want)) {
			t.Errorf("%s: %s", c.resource, response.Body)
		}
	}
}

func TestANullPropertyIsAbsent(t *testing.T) {
	api := New(governortest.New(t, "agents: {dev: {groups: [contacts_add]}}").Governor, prometheus.NewRegistry())
	asked := strings.Replace(question("execute", "group", "contacts_add"), `"contacts_add"`, `"contacts_add","properties":{"subcommand":null}`, 1)
	if body := post(api.ServeEvaluation, asked).Body.String(); !strings.Contains(body, "requires write_contacts") {
		t.Errorf("got %s", body)
	}
}
