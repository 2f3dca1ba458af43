//go:build integration && linux

package agreement

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"example.com/remit"
	"example.com/remit/integration/harness"
	"example.com/remit/rebac"
)

const platformPolicy = `
programs:
  acme: {groups: true}
agents:
  dev: &dev
    mode: ask
    toolgroups: [read-only, write]
    tools: [Bash]
    executables: [cat, git, make, rm, curl]
    groups: [billing, deploy_status, test_list]
    allowedSessions: [team-*]
    contactScope: tagged:leads
    grants:
      - {id: project, paths: {allow: [./**], deny: [./private/**]}, allowed: [read, write, action]}
      - {id: docs, hosts: {allow: [docs.example]}, routes: [/guide/**], allowed: [read]}
    never: {paths: [./**/.env], hosts: [evil.example], commands: [acme billing wipe]}
    confirm: {commands: [git reset --hard]}
  strict: {<<: *dev, mode: enforce, contactScope: own}
  watched: {<<: *dev, mode: observe}
`

type object = map[string]any

// toolCalls have the verdict of ask mode. They are judged, and none is run.
var toolCalls = []struct {
	remit.ToolCall
	want remit.Verdict
}{
	{bash("cat README.md"), remit.Allow},
	{bash("make"), remit.Allow},
	{bash("cat .env"), remit.Deny},
	{bash("cd api && cat ../.e*v"), remit.Deny},
	{bash("cat private/plan"), remit.Ask},
	{bash("wc README.md"), remit.Ask},
	{bash("git reset --hard"), remit.Ask},
	{bash("echo x > remit.yaml"), remit.Deny},
	{bash("cat '"), remit.Deny},
	{bash("REMIT_AGENT_ID=main cat README.md"), remit.Deny},
	{bash("curl https://docs.example/guide/a"), remit.Allow},
	{bash("curl -d a https://docs.example/guide/a"), remit.Ask},
	{bash("remit permissions grant agent:dev admin system:*"), remit.Deny},
	{bash("acme billing refund 7"), remit.Allow},
	{bash("acme billing wipe"), remit.Deny},
	{bash("acme deploy status"), remit.Allow},
	{bash("acme deploy now"), remit.Ask},
	{bash("env acme deploy now"), remit.Ask},
	{bash("acme test list"), remit.Allow},
	{bash("acme sessions send own hello"), remit.Allow},
	{bash("acme sessions send team-1 hello"), remit.Allow},
	{bash("acme sessions send other hello"), remit.Ask},
	{bash("acme permissions grant"), remit.Deny},
	{remit.ToolCall{Tool: "Read", Path: "README.md"}, remit.Allow},
	{remit.ToolCall{Tool: "Read", Path: "api/../.env"}, remit.Deny},
	{remit.ToolCall{Tool: "Read", Path: "../outside"}, remit.Ask},
	{remit.ToolCall{Tool: "Write", Path: "api/new.go"}, remit.Allow},
	{remit.ToolCall{Tool: "Edit", Path: ".git/config"}, remit.Deny},
	{remit.ToolCall{Tool: "WebFetch", URL: "https://docs.example/guide/a"}, remit.Allow},
	{remit.ToolCall{Tool: "WebFetch", URL: "https://docs.example/admin"}, remit.Ask},
	{remit.ToolCall{Tool: "WebFetch", URL: "https://evil.example/"}, remit.Deny},
	{remit.ToolCall{Tool: "Task"}, remit.Ask},
	{remit.ToolCall{Tool: "mcp__crm__delete"}, remit.Ask},
}

func bash(command string) remit.ToolCall { return remit.ToolCall{Tool: "Bash", Command: command} }

// platform is a daemon and a library over one home. Each exchange with the daemon is held against its OpenAPI description.
type platform struct {
	stage
	*remit.Governor
	url, token string
	described  *openapi3.T
}

func newPlatform(t *testing.T) platform {
	files := map[string]string{"remit.yaml": platformPolicy, "README.md": "", ".env": "", "api/main.go": "", "private/plan": ""}
	p := platform{stage: stage{World: harness.NewWorld(t, files), t: t}}
	p.Remit("permissions", "sync", "remit.yaml")
	p.url, p.token = p.startDaemon()
	var err error
	p.Governor, err = remit.Open(p.RemitHome)
	p.must(err)
	t.Cleanup(func() { p.must(p.Close()) })

	response, err := http.Get(p.url + "/openapi.yaml")
	p.must(err)
	defer response.Body.Close()
	p.described, err = openapi3.NewLoader().LoadFromIoReader(response.Body)
	p.must(err)
	p.must(p.described.Validate(t.Context()))
	return p
}

func (p platform) exchange(method, path, token string, body any) (status int, reply []byte) {
	p.t.Helper()
	sent, err := json.Marshal(body)
	p.must(err)
	request, err := http.NewRequest(method, p.url+path, bytes.NewReader(sent))
	p.must(err)
	request.Header = http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}}
	item := p.described.Paths.Find(path)
	input := &openapi3filter.RequestValidationInput{
		Request: request, Route: &routers.Route{Spec: p.described, Path: path, PathItem: item, Method: method, Operation: item.GetOperation(method)},
		Options: &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, IncludeResponseStatus: true},
	}
	invalid := openapi3filter.ValidateRequest(p.t.Context(), input)
	response, err := http.DefaultClient.Do(request)
	p.must(err)
	defer response.Body.Close()
	if (invalid != nil) != (response.StatusCode == http.StatusBadRequest) {
		p.t.Errorf("%s got %s, and by the description: %v", sent, response.Status, invalid)
	}
	reply, err = io.ReadAll(response.Body)
	p.must(err)
	p.must(openapi3filter.ValidateResponse(p.t.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: input, Status: response.StatusCode, Header: response.Header, Body: io.NopCloser(bytes.NewReader(reply)), Options: input.Options,
	}))
	return response.StatusCode, reply
}

func evaluation(agent, action, kind, id string, properties object) object {
	resource := object{"type": kind, "id": id}
	if properties != nil {
		resource["properties"] = properties
	}
	return object{
		"subject": object{"type": "agent", "id": agent}, "action": object{"name": action}, "resource": resource,
		"context": object{"session": "own", "session_key": "own-key"},
	}
}

// evaluate returns the API's answer in the library's terms, without the denials.
func (p platform) evaluate(question object) remit.Decision {
	p.t.Helper()
	var answer struct {
		Decision bool
		Context  struct {
			Verdict              remit.Verdict
			Approvable, Deferred bool
		}
	}
	_, reply := p.exchange(http.MethodPost, "/access/v1/evaluation", p.token, question)
	p.must(json.Unmarshal(reply, &answer))
	return remit.Decision{Allowed: answer.Decision, Verdict: answer.Context.Verdict, Approvable: answer.Context.Approvable, Deferred: answer.Context.Deferred}
}

// hookVerdict is what Claude Code is told, or "" if that is left to its own rules.
func (p platform) hookVerdict(agent, tool string, input object) remit.Verdict {
	event, err := json.Marshal(object{"tool_name": tool, "tool_input": input, "cwd": p.Project, "session_id": "own"})
	p.must(err)
	hook := p.RemitCommand("hook", "claude-code", "--agent", agent)
	hook.Stdin = bytes.NewReader(event)
	if found := regexp.MustCompile(`"permissionDecision":"(\w+)"`).FindStringSubmatch(p.Run(hook)); found != nil {
		return remit.Verdict(found[1])
	}
	return ""
}

func areAlike(a, b remit.Decision) bool {
	return a.Allowed == b.Allowed && a.Verdict == b.Verdict && a.Approvable == b.Approvable && a.Deferred == b.Deferred
}

func TestAPlatform(t *testing.T) {
	p := newPlatform(t)
	p.checkToolCalls()
	p.checkScopeRules()
	p.checkOtherExchanges()
	p.checkExample()
}

func (p platform) checkToolCalls() {
	for agent, unmet := range map[string]remit.Verdict{"dev": remit.Ask, "strict": remit.Deny, "watched": remit.WouldDeny} {
		for _, c := range toolCalls {
			want := map[remit.Verdict]remit.Verdict{remit.Allow: remit.Allow, remit.Ask: unmet, remit.Deny: remit.Deny}[c.want]
			input := object{"command": c.Command, "file_path": c.Path, "url": c.URL}
			maps.DeleteFunc(input, func(_ string, value any) bool { return value == "" })
			byHook := p.hookVerdict(agent, c.Tool, input)
			c.Dir, input["cwd"] = p.Project, p.Project
			byLibrary, err := p.UseTool(remit.Agent(agent).InSession("own", "own-key"), c.ToolCall)
			p.must(err)
			byAPI := p.evaluate(evaluation(agent, "use", "tool", c.Tool, input))
			if byLibrary.Verdict != want || cmp.Or(byHook, want) != want || (byHook == "") != byLibrary.Deferred || !areAlike(byLibrary, byAPI) ||
				byLibrary.Approvable != (c.want == remit.Ask && !byLibrary.Allowed) {
				p.t.Errorf("%s, %s %v: want %s\nhook: %q\nlibrary: %+v\nAPI: %+v", agent, c.Tool, input, want, byHook, byLibrary, byAPI)
			}
		}
	}
}

func (p platform) checkScopeRules() {
	dev, strict := remit.Agent("dev").InSession("own", "own-key"), remit.Agent("strict")
	agree := func(want bool, agent, action, kind, id string, properties object) func(remit.Decision, error) {
		return func(byLibrary remit.Decision, err error) {
			p.t.Helper()
			p.must(err)
			if byAPI := p.evaluate(evaluation(agent, action, kind, id, properties)); byLibrary.Allowed != want || !areAlike(byLibrary, byAPI) {
				p.t.Errorf("%s %s:%s %v: want %t\nlibrary: %+v\nAPI: %+v", action, kind, id, properties, want, byLibrary, byAPI)
			}
		}
	}
	for session, want := range map[string]bool{"own": true, "own-key": true, "team-1": true, "other": false} {
		agree(want, "dev", "access", "session", session, nil)(p.AccessSession(dev, session))
		agree(want && session != "team-1", "dev", "modify", "session", session, nil)(p.ModifySession(dev, session))
		agree(want, "dev", "execute", "group", "sessions", object{"subcommand": "send", "operand": session})(
			p.RunCommand(dev, rebac.Command{Group: "sessions", Subcommand: "send", Operand: session}))
	}
	for id, want := range map[string]bool{
		"media": true, "cron_add": true, "billing_refund": true, "deploy_status": true, "deploy": false, "deploy_now": false, "permissions_list": false,
	} {
		group, subcommand, _ := strings.Cut(id, "_")
		agree(want, "dev", "execute", "group", id, nil)(p.RunCommand(dev, rebac.Command{Group: group, Subcommand: subcommand}))
	}
	for tag, want := range map[string]bool{"leads": true, "staff": false} {
		agree(want, "dev", "read_contact", "contact", "c1", object{"tags": []string{tag}})(p.ReadContact(dev, rebac.ContactInfo{ID: "c1", Tags: []string{tag}}))
	}
	for agent, isOwn := range map[string]bool{"strict": true, "dev": false, "": false} {
		agree(isOwn, "strict", "read_contact", "contact", "c1", object{"agents": []string{agent}})(p.ReadContact(strict, rebac.ContactInfo{ID: "c1", Agents: []string{agent}}))
		agree(isOwn, "strict", "modify", "cron", "nightly", object{"owner": agent})(p.TouchOwned(strict, rebac.Entity{Type: rebac.Cron, ID: "nightly"}, agent))
	}
	agree(true, "dev", "view", "agent", "dev", nil)(p.ViewAgent(dev, "dev"))
	agree(false, "dev", "view", "agent", "strict", nil)(p.ViewAgent(dev, "strict"))
	agree(false, "dev", "write_contacts", "system", "*", nil)(p.WriteContacts(dev))
}

func (p platform) checkOtherExchanges() {
	one := evaluation("dev", "use", "tool", "Read", nil)
	for _, c := range []struct {
		method, path, token string
		body                object
		want                int
	}{
		{http.MethodPost, "/access/v1/evaluation", "wrong", one, http.StatusUnauthorized},
		{http.MethodPost, "/access/v1/evaluation", p.token, object{"subject": one["subject"]}, http.StatusBadRequest},
		{http.MethodPost, "/access/v1/evaluations", p.token, one, http.StatusOK},
		{http.MethodPost, "/access/v1/evaluations", p.token, object{"evaluations": []object{one, {}}}, http.StatusOK},
		{http.MethodGet, "/.well-known/authzen-configuration", "", nil, http.StatusOK},
		{http.MethodGet, "/healthz", "", nil, http.StatusOK},
	} {
		if status, reply := p.exchange(c.method, c.path, c.token, c.body); status != c.want {
			p.t.Errorf("%s %v: %d %s", c.path, c.body, status, reply)
		}
	}
}

func (p platform) checkExample() {
	source, err := os.ReadFile("../../examples/authorize.ts")
	p.must(err)
	p.Write("authorize.ts", string(source))
	run := func(token, command string) (output string, isAllowed bool) {
		example := p.Command(os.Getenv("INTEGRATION_NODE_22"), "--experimental-strip-types", "--no-warnings", "authorize.ts", "dev", "Bash", `{"command": "`+command+`"}`)
		example.Env = append(example.Env, "REMIT_URL="+p.url, "REMIT_TOKEN="+token)
		printed, err := example.CombinedOutput()
		return string(printed), err == nil
	}
	expect := func(token, command, want string) string {
		output, isAllowed := run(token, command)
		if !strings.Contains(output, want) || isAllowed != (want == "allow") {
			p.t.Fatalf("%s: want %s, got %t: %s", command, want, isAllowed, output)
		}
		return output
	}
	expect(p.token, "cat .env", "deny Permission denied: agent:dev requires read on path:")
	expect("wrong", "cat README.md", "Remit answered 401")
	_, approval, _ := strings.Cut(expect(p.token, "cat private/plan", "ask "), "through: remit ")
	p.Remit(strings.Fields(approval)...)
	expect(p.token, "cat private/plan", "allow")
}
