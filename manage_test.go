package remit_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"time"

	"example.com/remit"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/tune/replay"
	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestGrantListAndRevoke(t *testing.T) {
	g, w := open(t)
	allowed, denied := expectations(t)
	bot, subject, read := remit.Agent("bot"), rebac.Entity{Type: rebac.Agent, ID: "bot"}, rebac.Use.On(rebac.Tool, "Read")
	call := remit.ToolCall{Tool: "Read", Path: w.Write("data/a", "")}
	relation := remit.Relation{Subject: subject, Permission: read, Expires: time.Now().Add(time.Hour).UTC().Truncate(time.Second), Source: remit.Manual}
	files := remit.ResourceGrant{Subject: subject, Grant: rawx.Grant{ID: "data", Paths: rawx.Scope{Allow: []string{w.Path("data/**")}}, Allowed: rawx.Read}, Source: remit.Manual}
	database := remit.ResourceGrant{
		Subject: subject, Grant: rawx.Grant{ID: "db", Hosts: rawx.Scope{Allow: []string{"db.example"}}, Allowed: rawx.Read}, Ports: []uint16{8080}, Source: remit.Manual,
	}

	check(t, g.Grant(relation))
	denied("path:" + call.Path)(g.UseTool(bot, call))
	check(t, errors.Join(g.AddGrant(files), g.AddGrant(database), g.AddGrant(files)))
	allowed(g.UseTool(bot, call))
	allowed(g.UseURL(bot, "http://db.example:8080/", rawx.Read))
	denied("host:db.example")(g.UseURL(bot, "http://db.example/", rawx.Read))
	if got, err := g.Relations(subject); err != nil || !reflect.DeepEqual(got, []remit.Relation{relation}) {
		t.Errorf("the relations are %+v, %v", got, err)
	}
	if got, err := g.Grants(subject); err != nil || !reflect.DeepEqual(got, []remit.ResourceGrant{files, database}) {
		t.Errorf("the grants are %+v, %v", got, err)
	}
	if all, err := g.Grants(rebac.Entity{}); err != nil || len(all) != 4 || all[2].Source != remit.Config {
		t.Errorf("all grants are %+v, %v", all, err)
	}

	check(t, g.Revoke(subject, read))
	denied("tool:Read")(g.UseTool(bot, call))
	check(t, g.RemoveGrant(subject, "data"))
	denied("path:" + call.Path)(g.UsePath(bot, call.Path, rawx.Read))
	for _, err := range []error{g.Revoke(subject, read), g.RemoveGrant(subject, "data"), g.RemoveGrant(rebac.Entity{Type: rebac.Agent, ID: "dev"}, "project")} {
		if !errors.Is(err, remit.ErrNotFound) {
			t.Errorf("got %v", err)
		}
	}
	var changes []string
	for record, err := range w.Log().Forward(1, audit.Filter{Point: audit.Library}) {
		check(t, err)
		if verb, _, isChange := strings.Cut(record.Change, " "); isChange {
			changes = append(changes, verb)
		}
	}
	if got := strings.Join(changes, " "); got != "grant add add add revoke remove" {
		t.Errorf("logged %s", got)
	}
}

func TestBadChangesChangeNothing(t *testing.T) {
	g, w := open(t)
	dev, bash := rebac.Entity{Type: rebac.Agent, ID: "dev"}, rebac.Use.On(rebac.Tool, "Bash")
	onPath := func(pattern string, allowed rawx.Capabilities) rawx.Grant {
		return rawx.Grant{ID: "a", Paths: rawx.Scope{Allow: []string{pattern}}, Allowed: allowed}
	}
	before, _ := w.Log().Head()
	for name, err := range map[string]error{
		"no subject":         g.Grant(remit.Relation{Permission: bash}),
		"no permission":      g.Grant(remit.Relation{Subject: dev}),
		"a senseless one":    g.Grant(remit.Relation{Subject: dev, Permission: rebac.Execute.On(rebac.Tool, "Bash")}),
		"a past limit":       g.Grant(remit.Relation{Subject: dev, Permission: bash, Expires: time.Now().Add(-time.Second)}),
		"revoke of all":      g.Revoke(dev, rebac.Permission{}),
		"revoke from all":    g.Revoke(rebac.Entity{}, rebac.Use.On(rebac.Tool, "Read")),
		"a relative path":    g.AddGrant(remit.ResourceGrant{Subject: dev, Grant: onPath("./**", rawx.Read)}),
		"no capability":      g.AddGrant(remit.ResourceGrant{Subject: dev, Grant: onPath("/a", 0)}),
		"a port, no host":    g.AddGrant(remit.ResourceGrant{Subject: dev, Grant: onPath("/a", rawx.Read), Ports: []uint16{1}}),
		"an unknown call id": g.ApproveOnce("9-none"),
	} {
		if err == nil {
			t.Errorf("%s was taken", name)
		}
	}
	if after, _ := w.Log().Head(); after != before {
		t.Error("something was changed")
	}
}

func TestAPersonsYes(t *testing.T) {
	g, w := open(t)
	for mode, want := range map[string]remit.Verdict{"ask": remit.Ask, "enforce": remit.Deny} {
		w.SetPolicy(`agents: {dev: {mode: ` + mode + `, tools: [Read], never: {paths: [./.env]}}}`)
		read := func(name string) remit.Decision {
			decision, err := g.UseTool(remit.Agent("dev"), remit.ToolCall{Tool: "Read", Path: w.Path(name)})
			check(t, err)
			return decision
		}
		stopped := read("notes")
		if line, _ := w.Log().Find(stopped.ID); stopped.Allowed || stopped.Verdict != want || !stopped.Approvable || line.Verdict != "deny" {
			t.Errorf("in %s mode got %+v, logged as %s", mode, stopped, line.Verdict)
		}
		check(t, g.ApproveOnce(stopped.ID))
		if other, first, second := read("other"), read("notes"), read("notes"); other.Allowed || first.Verdict != remit.Allow || second.Allowed {
			t.Errorf("after a yes got %+v, %+v and %+v", other, first, second)
		}
		if secret := read(".env"); secret.Verdict != remit.Deny || secret.Approvable || g.ApproveOnce(secret.ID) == nil {
			t.Errorf("got %+v", secret)
		}
	}
}

func TestAYesToAChangeThatCannotBeUndone(t *testing.T) {
	g, w := open(t)
	w.SetPolicy(`agents: {dev: {mode: enforce, tools: [Write], grants: [{id: all, paths: {allow: [./**]}, allowed: [write]}]}}`)
	allowed, _ := expectations(t)
	call := remit.ToolCall{Tool: "Write", Path: w.Path(".git/ORIG_HEAD")}
	stopped, err := g.UseTool(remit.Agent("dev"), call)
	if err != nil || !stopped.Approvable {
		t.Fatalf("got %+v, %v", stopped, err)
	}
	check(t, g.ApproveOnce(stopped.ID))
	allowed(g.UseTool(remit.Agent("dev"), call))
}

func TestAReplayGivesTheLoggedVerdicts(t *testing.T) {
	g, w := open(t)
	sales := remit.Agent("sales")
	p, err := w.Policy("sales")
	check(t, err)
	replayed := func(want remit.Verdict) func(remit.Decision, error) {
		return func(decision remit.Decision, err error) {
			check(t, err)
			line, err := w.Log().Find(decision.ID)
			check(t, err)
			if again := remit.Verdict(replay.New(p).Decide(&line.Entry).Verdict); decision.Verdict != want || again != want {
				t.Errorf("want %s, got %s and then %s", want, decision.Verdict, again)
			}
		}
	}
	replayed(remit.WouldDeny)(g.UseTool(sales, remit.ToolCall{Tool: "Read", Path: w.Path("a")}))
	replayed(remit.Deny)(g.UsePath(sales, w.Path("a"), rawx.Read))
}
