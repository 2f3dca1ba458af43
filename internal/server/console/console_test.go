package console

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/governor/governortest"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/state/store"
	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

const token = "remit_a-token-for-tests"

type site struct {
	*governortest.World
	t       *testing.T
	handler http.Handler
}

func newSite(t *testing.T) site {
	w := governortest.New(t, `
agents:
  dev:
    tools: [Bash]
    executables: [cat]
    grants:
      - {id: project, paths: {allow: [./**], deny: [./private/**]}, allowed: [read, write]}
      - {id: scripts, when: sandboxed, paths: {allow: [./**]}, allowed: [execute]}
    never: {paths: [./**/.env]}
    confirm: {writes: [./ci/**]}
`)
	return site{w, t, Handler(w.Governor, token, nil)}
}

// send makes a request of the form "METHOD PATH [BODY]", with headers as name and value.
func (s site) send(line string, headers ...string) *httptest.ResponseRecorder {
	words := append(strings.SplitN(line, " ", 3), "")
	r := httptest.NewRequest(words[0], "http://127.0.0.1:4224"+words[1], strings.NewReader(words[2]))
	for i := 0; i < len(headers); i += 2 {
		if r.Header.Set(headers[i], headers[i+1]); headers[i] == "Host" {
			r.Host = headers[i+1]
		}
	}
	w := httptest.NewRecorder()
	s.handler.ServeHTTP(w, r)
	return w
}

func ask[Result any](s site, method, path string) (result Result) {
	s.t.Helper()
	w := s.send(method+" /console/api/"+path, "Authorization", "Bearer "+token)
	if err := json.Unmarshal(w.Body.Bytes(), &result); err != nil || w.Code != http.StatusOK {
		s.t.Fatalf("%s: %d %s", path, w.Code, w.Body)
	}
	return result
}

func (s site) call(command string) governor.Ruling {
	ruling, err := s.Enforce(governor.Request{
		Getenv: os.Getenv, Point: audit.Hook, Agent: "dev", Calls: []analysis.Call{{Tool: "Bash", Input: analysis.Input{Command: command}, Dir: s.Project}},
	})
	if err != nil {
		s.t.Error(err)
	}
	return ruling
}

func TestWhoIsLetIn(t *testing.T) {
	s := newSite(t)
	approve := "POST /console/api/entries/" + s.call("wc").ID + `/approval {"term":"lasting"}`
	signed := []string{"Authorization", "Bearer " + token}
	for _, line := range []string{
		approve, "GET /console/api/entries", "GET /console/api/entries/1", "GET /console/api/chart", "GET /console/api/agents",
		"GET /console/api/approvals", "POST /console/api/approvals/1-aaaa/revocation", "GET /console/api/sessions", "GET /console/api/changes",
		"POST /console/api/undo", "POST /console/api/stop", "GET /console/api/policy", "POST /console/api/what-if", "POST /console/api/session",
	} {
		for _, c := range []struct {
			want    int
			headers []string
		}{
			{401, nil}, {401, []string{"Authorization", "Bearer " + token + "x"}}, {401, []string{"Cookie", "token=" + token}},
			{401, []string{"Authorization", "Bearer " + issue("another token", keyPurpose, time.Now().Add(time.Hour))}},
			{421, append(signed, "Host", "rebound.example:4224")}, {421, append(signed, "Host", "127.0.0.1.example")},
			{403, append(signed, "Origin", "http://127.0.0.1:8000")}, {403, append(signed, "Origin", "null")},
			{403, append(signed, "Sec-Fetch-Site", "same-site")},
		} {
			if got := s.send(line, c.headers...); got.Code != c.want {
				t.Errorf("%s %q: got %d, want %d", line, c.headers, got.Code, c.want)
			}
		}
	}
	if s.call("wc").Verdict != policy.Deny {
		t.Fatal("a refused request took effect")
	}
	if got := s.send(approve, append(signed, "Host", "[::1]:4224", "Origin", "http://[::1]:4224")...); got.Code != 200 || s.call("wc").Verdict != policy.Allow {
		t.Errorf("the approval: %d %s", got.Code, got.Body)
	}
	if got := s.send("GET /"); got.Code != 200 || !strings.Contains(got.Header().Get("Content-Security-Policy"), "frame-ancestors 'none'") {
		t.Errorf("the page: %d %v", got.Code, got.Header())
	}
}

func TestTicketsAndKeysRunOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t)
		expect := func(want int, line, credential string) (got session) {
			t.Helper()
			w := s.send(line, "Authorization", "Bearer "+credential)
			if _ = json.Unmarshal(w.Body.Bytes(), &got); w.Code != want {
				t.Errorf("%s: got %d, want %d", line, w.Code, want)
			}
			return got
		}
		const signIn, read = "POST /console/api/session", "GET /console/api/agents"
		ticket, spare := strings.TrimPrefix(Link("", token), "/#ticket="), strings.TrimPrefix(Link("", token), "/#ticket=")
		expect(401, read, ticket)
		key := expect(200, signIn, ticket).Key
		expect(401, signIn, ticket)
		expect(401, signIn, key)
		time.Sleep(ticketLifetime)
		expect(401, signIn, spare)
		expect(200, read, key)
		time.Sleep(keyLifetime)
		expect(401, read, key)
	})
}

func TestFeedWaitsPagesAndStopsShort(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t)
		time.AfterFunc(time.Second, func() { s.call("wc '\x1b[2J\u202e'") })
		if page := ask[feedPage](s, "GET", "entries?after=1"); len(page.Rows) != 1 || page.Rows[0].Subject != `wc '\x1b[2J\u202e'` {
			t.Errorf("got %+v", page)
		}
		flood := make([]*audit.Entry, mostRead+1)
		for i := range flood {
			flood[i] = &audit.Entry{Agent: "other", Decision: policy.Decision{Verdict: policy.Allow}}
		}
		if err := s.Log().Append(flood...); err != nil {
			t.Fatal(err)
		}
		before := func(page feedPage) string { return "&before=" + strconv.FormatUint(page.Rest, 10) }
		first := ask[feedPage](s, "GET", "entries")
		if second := ask[feedPage](s, "GET", "entries?"+before(first)); second.Rows[0].Seq != first.Rows[pageSize-1].Seq-1 {
			t.Errorf("page two starts at %d", second.Rows[0].Seq)
		}
		recent := ask[feedPage](s, "GET", "entries?verdict=deny")
		if older := ask[feedPage](s, "GET", "entries?verdict=deny&text=WC"+before(recent)); len(recent.Rows) != 0 || len(older.Rows) != 1 || older.Rest != 0 {
			t.Errorf("got %+v, then %+v", recent, older)
		}
		for agent, want := range map[string][2]int{"": {len(flood), 1}, "dev": {0, 1}, "d v": {0, 0}} {
			counts := ask[chart](s, "GET", "chart?span=1h&agent="+strings.ReplaceAll(agent, " ", "+")).Bars[barCount-1].Counts
			if got := [2]int{counts[policy.Allow], counts[policy.Deny]}; got != want {
				t.Errorf("the chart of %q counts %v, want %v", agent, got, want)
			}
		}
	})
}

func TestNeedsAreMarkedOnTheirWords(t *testing.T) {
	s := newSite(t)
	d := ask[detail](s, "POST", `what-if {"agent":"dev","tool":"Bash","subject":"cat private/wc | wc >out"}`)
	var got string
	for _, piece := range d.Pieces {
		if got += piece.Text; piece.Needs != nil {
			got += "<" + strings.TrimSpace(d.Needs[piece.Needs[0]].Label+" "+string(d.Needs[piece.Needs[0]].Ground)) + ">"
		}
	}
	if want := "cat<run> private/wc<read grant> | wc<run relation> >out<write>"; got != want || d.Once != nil {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if d := ask[detail](s, "GET", "entries/"+s.call("cat .env").ID); d.Once.Refusal == "" || d.Lasting.Refusal == "" {
		t.Errorf("`never` is offered for approval: %+v", d)
	}
}

func FuzzMarksHideNothing(f *testing.F) {
	f.Add("cat a ab", "a", "cat a")
	f.Add("é", "\xc3", "…")
	f.Fuzz(func(t *testing.T, subject, first, second string) {
		spell := func(pieces []piece) (whole string) {
			for _, piece := range pieces {
				whole += piece.Text
			}
			return whole
		}
		subject = strings.ToValidUTF8(subject, "?")
		if got, want := spell(mark(subject, []needView{{word: first}, {word: second}})), spell(mark(subject, nil)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestACellIsTrueOfItsWholeRow(t *testing.T) {
	w := governortest.New(t, `
agents:
  dev:
    grants:
      - {id: code, paths: {allow: ["./{src,doc}/*.go"], deny: [./doc/**]}, allowed: [read, write]}
      - {id: scripts, when: sandboxed, paths: {allow: [./ci/run]}, allowed: [execute, write]}
      - {id: web, hosts: {allow: ["*.example.com"], deny: [api.example.com]}, allowed: [read]}
    never: {paths: [./.env]}
`)
	rows := map[string]string{}
	for _, row := range ask[matrix](site{w, t, Handler(w.Governor, token, nil)}, "GET", "policy?agent=dev").Rows {
		rows[row.Pattern] = fmt.Sprint(row.Cells, row.Sources)
	}
	for pattern, want := range map[string]string{
		"./{src,doc}/*.go": "[[allowed denied] [denied] [allowed denied] [denied]] [code (agent:dev)]",
		"./ci/run":         "[[denied] [denied] [sandboxed] [sandboxed]] [scripts (agent:dev)]",
		"*.example.com":    "[[allowed denied] [denied] [denied] [denied]] [web (agent:dev)]",
		"./remit.yaml":     "[[denied] [denied] [protected] [denied]] [self-protection (Remit)]",
	} {
		if rows[pattern] != want {
			t.Errorf("%s: got %s, want %s, of %v", pattern, rows[pattern], want, rows)
		}
	}
}

func TestEveryRowOfThePresetIsDecided(t *testing.T) {
	w := governortest.New(t, "agents: {dev: {preset: coding}}")
	for _, row := range ask[matrix](site{w, t, Handler(w.Governor, token, nil)}, "GET", "policy?agent=dev").Rows {
		if row.Cells == nil {
			t.Errorf("%s has no cells", row.Pattern)
		}
	}
}

func TestApprovingOncePromisesACallThatWillPass(t *testing.T) {
	s := newSite(t)
	denial := s.call("cat private/a notes")
	if d := ask[detail](s, "GET", "entries/"+denial.ID); d.Once.Refusal != "" || d.Once.AnyCode {
		t.Fatalf("the offer is %+v", d.Once)
	}
	if d := ask[detail](s, "GET", "entries/"+s.call("./script").ID); !d.Once.AnyCode {
		t.Errorf("the offer for a script is %+v", d.Once)
	}
	refused, _ := s.Enforce(governor.Request{
		Getenv: os.Getenv, Point: audit.Sandbox, Agent: "dev", Confined: true, IsAfterTheFact: true,
		Needs: []policy.Need{policy.Access(rawx.Read, rawx.Resource{Kind: rawx.Path, Name: s.Project + "/private/a"})},
	})
	if d := ask[detail](s, "GET", "entries/"+refused.ID); d.Once.Refusal == "" || d.Lasting.Refusal != "" {
		t.Errorf("the offers for a read that the kernel refused are %+v and %+v", d.Once, d.Lasting)
	}
	if err := s.Update(func(tx *store.Tx) (string, error) {
		_, err := tx.RemoveRelations(store.Filter{Object: rebac.Entity{Type: rebac.Executable, ID: "cat"}})
		return "", err
	}); err != nil {
		t.Fatal(err)
	}
	if d := ask[detail](s, "GET", "entries/"+denial.ID); !strings.Contains(d.Once.Refusal, "refuses more of it") {
		t.Errorf("after a revoke the offer is %+v", d.Once)
	}
}

func FuzzNoChangedTicketIsGood(f *testing.F) {
	g := newGate("token", time.Now)
	ticket := issue(g.token, ticketPurpose, time.Now().Add(24*time.Hour))
	f.Add(uint(0), uint(0), "9")
	f.Add(uint(10), uint(1), "..")
	f.Add(uint(22), uint(99), "")
	f.Fuzz(func(t *testing.T, at, length uint, inserted string) {
		at %= uint(len(ticket))
		changed := ticket[:at] + inserted + ticket[min(at+length%100, uint(len(ticket))):]
		if g.isValid(ticketPurpose, changed) != (changed == ticket) || g.isValid(keyPurpose, changed) {
			t.Errorf("%q is mistaken, where %q was issued", changed, ticket)
		}
	})
}

func TestALinkAndAKeyEndInTheirTime(t *testing.T) {
	now := time.Unix(1_800_000_000, 0)
	clock := func() time.Time { return now }
	g := newGate("token", clock)
	link := func() string { return issue("token", ticketPurpose, now.Add(ticketLifetime)) }
	used, late, inTime := link(), link(), link()
	if !g.spend(used) || g.spend(used) {
		t.Error("a link does not work exactly once")
	}
	now = now.Add(time.Second)
	if restarted := newGate("token", clock); restarted.spend(used) || !restarted.spend(link()) {
		t.Error("after a restart, a used link works or a new one does not")
	}
	now = now.Add(ticketLifetime - 2*time.Second)
	signedIn, err := g.signIn(&http.Request{Header: http.Header{"Authorization": {"Bearer " + inTime}}})
	if now = now.Add(time.Second); err != nil || g.spend(late) {
		t.Errorf("a link does not last exactly %v: %v", ticketLifetime, err)
	}
	for _, c := range []struct {
		wait    time.Duration
		isValid bool
	}{{keyLifetime - 2*time.Second, true}, {time.Second, false}} {
		if now = now.Add(c.wait); g.isValid(keyPurpose, signedIn.Key) != c.isValid {
			t.Errorf("a key does not last exactly %v", keyLifetime)
		}
	}
}
