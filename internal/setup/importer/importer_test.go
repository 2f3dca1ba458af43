package importer

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"

	"example.com/remit/rawx"
)

func TestRaviIsReadWhileInUseAndLeftAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ravi?é.db")
	ravi, err := sqlite3.OpenFlags(path, sqlite3.OPEN_READWRITE|sqlite3.OPEN_CREATE)
	if err != nil {
		t.Fatal(err)
	}
	defer ravi.Close()
	err = ravi.Exec(`PRAGMA journal_mode = WAL;
		CREATE TABLE relations (subject_type, subject_id, relation, object_type, object_id, source);
		INSERT INTO relations VALUES ('agent', 'dev', 'use', 'tool', 'Read', 'manual');
		BEGIN; INSERT INTO relations VALUES ('agent', 'dev', 'use', 'tool', 'Bash', 'manual')`)
	before, readErr := os.ReadFile(path)
	if err := errors.Join(err, readErr); err != nil {
		t.Fatal(err)
	}
	got, err := ReadRavi(path, time.Now())
	if err != nil || len(got.Relations) != 1 || got.Relations[0].Permission.String() != "use tool:Read" {
		t.Errorf("got %+v, %v", got, err)
	}
	if after, _ := os.ReadFile(path); !bytes.Equal(before, after) {
		t.Error("the database was changed")
	}
}

const fullManifest = `{"schema": 3, "name": "n", "version": "1", "mode": null, "identity": {"principal": null, "groups": ["g"]},
"organization": {"name": "o", "contacts": [{"kind": "email", "value": "it@a.test"}]},
"grants": [{"id": "g", "hosts": {"allow": ["*.A.test"], "deny": ["0x7f.1"]}, "allowed": ["read"], "description": null}],
"config": [{"key": "content.security.sacred_domains", "value": ["bank.test"], "level": "mandatory"},
{"key": "browser.startup", "value": "manual", "level": "recommended"}]}`

func TestManifest(t *testing.T) {
	g, err := parseGhostlight(strings.NewReader("\ufeff" + fullManifest))
	if err != nil || g.Grants[0].Hosts.Allow[0] != "*.a.test" || g.Grants[0].Hosts.Deny[0] != "127.0.0.1" || g.NeverHosts[0] != "bank.test" {
		t.Errorf("got %+v, %v", g, err)
	}
}

func TestManifestMistakes(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{`"schema": 3`, `"schema": 2`, `"schema": 3`},
		{`"schema": 3`, `"schema": "3"`, "line 1: schema cannot be a JSON string"},
		{`"schema": 3`, `"schema": 3.5`, "schema cannot be a JSON number 3.5"},
		{`["read"]`, `{}`, "line 3: grants.0.allowed cannot be a JSON object"},
		{`"name": "n"`, `"name": ""`, "needs a name"},
		{`"mode": null`, `"mode": "ask"`, "use enforce or observe"},
		{`"deny"`, `"Deny"`, `line 3: unknown field "Deny": use allow, deny`},
		{`"allow"`, `"deny"`, `line 3: the field "deny" is repeated`},
		{`"kind"`, `"sort"`, `line 2: unknown field "sort"`},
		{`["read"]`, `["read",]`, "line 3: invalid character"},
		{`["read"]`, `["Read"]`, `line 3: grant 1 ("g"): unknown capability "Read": capabilities are lowercase`},
		{`["read"]`, `null`, "needs an id, hosts and allowed"},
		{`"grants": [`, `"grants": [{"id": "g", "hosts": {}, "allowed": []}, `, "same id"},
		{`*.A.test`, `a.test:80`, "not a host pattern"},
		{`*.A.test`, `bücher.test`, "not a host pattern"},
		{`bank.test`, `*`, "no bare *"},
		{`sacred_domains`, `sacred_domain`, "no such key"},
		{`browser.startup`, `content.security.sacred_domains`, "repeated"},
		{`"manual"`, `true`, "on_demand or manual"},
		{`"recommended"`, `"Recommended"`, `line 5: config "browser.startup"`},
		{`"mandatory"`, `"must"`, "unknown level"},
		{`"recommended"}]}`, `"recommended"}]} {}`, "line 5: invalid character"},
		{`"n"`, `"` + strings.Repeat("n", maxManifestSize) + `"`, "1 MiB at most"},
	} {
		if _, err := parseGhostlight(strings.NewReader(strings.Replace(fullManifest, c.old, c.new, 1))); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %.40s: got %v, want %s", c.new, err, c.want)
		}
	}
}

// gained works out directly what the union allows on a host beyond the first grant that covers it.
func gained(grants []rawx.Grant, never []string, name string) rawx.Capabilities {
	host := rawx.Resource{Kind: rawx.Host, Name: name}
	covering := slices.DeleteFunc(slices.Clone(grants), func(grant rawx.Grant) bool { return grant.Evaluate(host) != rawx.Allowed })
	if len(covering) == 0 || slices.ContainsFunc(never, host.Matches) {
		return 0
	}
	var union rawx.Capabilities
	for _, grant := range covering {
		union |= grant.Allowed
	}
	return union &^ covering[0].Allowed
}

func TestEveryWideningIsReportedAndReal(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	patterns := []string{"*", "*.example", "*.a.example", "a.example", "any.example", "any.a.example", "*.any.a.example", "b.test"}
	hosts := []string{"x.org", "x.example", "a.example", "any.example", "x.a.example", "any.a.example", "x.any.a.example", "b.test", "10.0.0.1"}
	some := func(from []string, most int) (chosen []string) {
		for range random.IntN(most + 1) {
			chosen = append(chosen, from[random.IntN(len(from))])
		}
		return chosen
	}
	for range 3000 {
		grants, never := make([]rawx.Grant, 3), some(patterns[1:], 1)
		for i := range grants {
			grants[i] = rawx.Grant{Hosts: rawx.Scope{Allow: some(patterns, 3), Deny: some(patterns, 2)}, Allowed: rawx.Capabilities(random.IntN(16))}
		}
		reported := map[rawx.Capabilities]bool{0: true}
		for _, widening := range widenings(grants, never) {
			if reported[widening.Gains] = true; gained(grants, never, widening.Host) != widening.Gains {
				t.Fatalf("%v is untrue of %v, never %v", widening, grants, never)
			}
		}
		for _, host := range hosts {
			if !reported[gained(grants, never, host)] {
				t.Fatalf("%s is missed in %v, never %v", host, grants, never)
			}
		}
	}
}

func FuzzManifest(f *testing.F) {
	f.Add([]byte(fullManifest))
	f.Fuzz(func(t *testing.T, content []byte) {
		g, err := parseGhostlight(bytes.NewReader(content))
		if err != nil {
			return
		}
		for _, grant := range g.Grants {
			if _, err := grant.Normalize(); err != nil {
				t.Error(err)
			}
		}
	})
}
