package rawx_test

import (
	"bytes"
	"encoding/json"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"example.com/remit/rawx"
)

func host(name string) rawx.Resource { return rawx.Resource{Kind: rawx.Host, Name: name} }
func file(name string) rawx.Resource { return rawx.Resource{Kind: rawx.Path, Name: name} }

// grantOn returns a grant on resources of one kind. The lists of patterns are split at spaces.
func grantOn(kind rawx.Kind, allow, deny string, allowed rawx.Capabilities) rawx.Grant {
	grant, scope := rawx.Grant{ID: allow, Allowed: allowed}, rawx.Scope{Allow: strings.Fields(allow), Deny: strings.Fields(deny)}
	*map[rawx.Kind]*rawx.Scope{rawx.Host: &grant.Hosts, rawx.Path: &grant.Paths, rawx.Endpoint: &grant.Endpoints}[kind] = scope
	return grant
}

// The cases are model-labelled.
func TestCases(t *testing.T) {
	content, err := os.ReadFile("testdata/cases.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(content) {
		var c struct {
			Name, URL, Want string
			Grants          []json.RawMessage
			Requires        rawx.Capabilities
		}
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatal(err)
		}
		t.Run(c.Name, func(t *testing.T) {
			var grants []rawx.Grant
			for _, wire := range c.Grants {
				grant, err := rawx.ParseGrant(wire)
				if err != nil {
					t.Fatal(err)
				}
				grants = append(grants, grant)
			}
			resource, err := rawx.ParseURL(c.URL)
			if permitted := err == nil && rawx.Check(grants, resource, c.Requires).Permitted(); permitted != (c.Want == "allow") {
				t.Errorf("permitted is %v (%v), want %s", permitted, err, c.Want)
			}
		})
	}
}

func TestNoCapabilityImpliesAnother(t *testing.T) {
	for allowed := range rawx.All + 1 {
		for required := range rawx.All + 1 {
			var want []string
			for _, name := range required.Names() {
				if !slices.Contains(allowed.Names(), name) {
					want = append(want, name)
				}
			}
			result := rawx.Check([]rawx.Grant{grantOn(rawx.Host, "*", "", allowed)}, host("a.test"), required)
			if !slices.Equal(result.Missing.Names(), want) || result.Permitted() != allowed.Contains(required) {
				t.Errorf("with %v allowed and %v required, %v is missing", allowed, required, result.Missing)
			}
		}
	}
}

func TestDefaultIsDenyButNothingIsAlwaysPermitted(t *testing.T) {
	if rawx.Check(nil, host("a.test"), rawx.Read).Permitted() || !rawx.Check(nil, host("a.test"), 0).Permitted() {
		t.Error("with no grant, exactly the empty set must be permitted")
	}
	for _, resource := range []rawx.Resource{{}, {Kind: "desktop", Name: "a"}, file("/a"), {Kind: rawx.Endpoint, Name: "a"}} {
		if rawx.Check([]rawx.Grant{grantOn(rawx.Host, "*", "", rawx.All)}, resource, rawx.Read).Permitted() {
			t.Errorf("a grant on hosts covers %v", resource)
		}
	}
}

func TestPolarity(t *testing.T) {
	for _, c := range []struct {
		kind              rawx.Kind
		allow, deny, name string
		want              rawx.Outcome
	}{
		{rawx.Host, "*.a.test", "", "x.y.a.test", rawx.Allowed},
		{rawx.Host, "*.a.test", "", "a.test", rawx.Unmatched},
		{rawx.Host, "*.a.test", "", "xa.test", rawx.Unmatched},
		{rawx.Host, "a.test", "", "x.a.test", rawx.Unmatched},
		{rawx.Host, "*", "a.test", "a.test", rawx.Denied},
		{rawx.Host, "x.a.test", "*.a.test", "x.a.test", rawx.Allowed},
		{rawx.Host, "*.a.test", "*.a.test", "x.a.test", rawx.Denied},
		{rawx.Host, "", "a.test", "a.test", rawx.Unmatched},
		{rawx.Endpoint, "mcp:*", "mcp:git*", "mcp:github", rawx.Denied},
		{rawx.Endpoint, "mcp:github", "mcp:github*", "mcp:github", rawx.Allowed},
		{rawx.Endpoint, "mcp:git", "", "mcp:github", rawx.Unmatched},
		{rawx.Path, "/a/**", "", "/a", rawx.Allowed},
		{rawx.Path, "/a/**", "", "/ab", rawx.Unmatched},
		{rawx.Path, "/**", "", "/", rawx.Allowed},
		{rawx.Path, "/a/*", "", "/a/.env", rawx.Allowed},
		{rawx.Path, "/a/*", "", "/a/b/c", rawx.Unmatched},
		{rawx.Path, "/a/b", "/a/**", "/a/b", rawx.Denied},
		{rawx.Path, "/**", "/a/**/.env*", "/a/.env", rawx.Denied},
		{rawx.Path, "/**", "/a/secret*/**", "/a/secret", rawx.Denied},
		{rawx.Path, "/**", "/a/{b,c}/**", "/a/c", rawx.Denied},
		{rawx.Path, "", "/a", "/a", rawx.Unmatched},
	} {
		if got := grantOn(c.kind, c.allow, c.deny, rawx.Read).Evaluate(rawx.Resource{Kind: c.kind, Name: c.name}); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestOnlyDenyMatchesAliasesAndOtherCases(t *testing.T) {
	linked := rawx.Resource{Kind: rawx.Path, Name: "/out/key", Aliases: []string{"/app/link"}}
	folded := rawx.Resource{Kind: rawx.Path, Name: "/app/.ENV", FoldCase: true}
	for _, c := range []struct {
		resource    rawx.Resource
		allow, deny string
		want        rawx.Outcome
	}{
		{linked, "/app/**", "", rawx.Unmatched},
		{linked, "/**", "/app/link", rawx.Denied},
		{folded, "/app/.env", "", rawx.Unmatched},
		{folded, "/**", "/app/.env", rawx.Denied},
		{folded, "/**", "/app/.[^a-z]*", rawx.Denied},
		{rawx.Resource{Kind: rawx.Path, Name: "/app/cle\u0301", FoldCase: true}, "/**", "/app/cl\u00e9", rawx.Denied},
		{rawx.Resource{Kind: rawx.Path, Name: "/app/CL\u00c9", FoldCase: true}, "/**", "/app/cle\u0301", rawx.Denied},
		{file("/app/.ENV"), "/**", "/app/.env", rawx.Allowed},
	} {
		if got := grantOn(rawx.Path, c.allow, c.deny, rawx.Read).Evaluate(c.resource); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}

func TestResultNamesTheGrants(t *testing.T) {
	grants := []rawx.Grant{
		grantOn(rawx.Host, "*", "x.a.test", rawx.All), grantOn(rawx.Host, "*.a.test", "", rawx.Read),
		grantOn(rawx.Host, "x.a.test", "", rawx.Write), grantOn(rawx.Host, "b.test", "", rawx.All),
	}
	want := rawx.Result{Missing: rawx.Execute, AllowedBy: []string{"*.a.test", "x.a.test"}, CarvedOutOf: []string{"*"}}
	if got := rawx.Check(grants, host("x.a.test"), rawx.Read|rawx.Write|rawx.Execute); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

const wireGrant = `{"id":"crm","hosts":{"allow":["*.crm.test"],"deny":["admin.crm.test"]},"allowed":["read","action","write"]}`

func TestWireFormat(t *testing.T) {
	grant, err := rawx.ParseGrant([]byte(wireGrant))
	if written, _ := json.Marshal(grant); err != nil || string(written) != wireGrant {
		t.Errorf("written back as %s, %v", written, err)
	}
	for wire, want := range map[string]string{
		`{"allowed":["read"]}`:                           "needs an id",
		`{"id":"g","allowed":["Read"]}`:                  `write "read"`,
		`{"id":"g","allowed":["delete"]}`:                "read, action, write, execute",
		`{"id":"g","allowed":"read"}`:                    "string",
		`{"id":"g","hosts":{"denied":["a"]}}`:            "denied",
		`{"id":"g","hosts":{"allow":["a.*"]}}`:           "*.suffix",
		`{"id":"g","hosts":{"allow":["a.test:80"]}}`:     "no scheme, port or path",
		`{"id":"g","hosts":{"deny":["a.test,b.test"]}}`:  "one host",
		`{"id":"g","hosts":{"deny":["*.10.0.0.1"]}}`:     "no subdomains",
		`{"id":"g","paths":{"deny":["/[a"]}}`:            "not a valid glob",
		`{"id":"g","endpoints":{"allow":["*:github"]}}`:  "at its end",
		`{"id":"g","endpoints":{"allow":[""]}}`:          "empty",
		`{"id":"g"} {"id":"h","hosts":{"deny":["a.b"]}}`: "after top-level value",
		`{"id":"g","hosts":{"deny":["a.b"],"deny":[]}}`:  "repeated",
		`{"id":"g","hosts":{"deny":["a.b"],"Deny":[]}}`:  "use allow, deny",
		`{"id":"g","Hosts":{}}`:                          "use id, hosts, paths, endpoints, allowed",
		"{\"id\":\"\xff\"}":                              "invalid UTF-8",
		`{"id":"g","paths":{"deny":[".env"]}}`:           "is relative",
	} {
		if _, err := rawx.ParseGrant([]byte(wire)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", wire, err, want)
		}
	}
}

func TestPathPatternsAreNormalized(t *testing.T) {
	for written, want := range map[string]string{"/a//b/../c": "/a/c", "/a/secrets/": "/a/secrets/**", "/": "/", "./a/": "./a/**"} {
		if got, err := rawx.ParsePattern(rawx.Path, written); err != nil || got != want {
			t.Errorf("%s: got %q, %v; want %q", written, got, err, want)
		}
	}
}

var urls = map[string]string{
	"HTTPS://User:pw@EXAMPLE.com.:8443/x": "host:example.com",
	`https://a.test\@b.test/`:             "host:a.test",
	"https://a.test@b.test/":              "host:b.test",
	"http://bücher.test":                  "host:xn--bcher-kva.test",
	"http://%61.test":                     "host:a.test",
	"http://0x7f.1":                       "host:127.0.0.1",
	"http://[::ffff:10.0.0.1]":            "host:10.0.0.1",
	"http://[0:0::1]:80":                  "host:[::1]",
	"file:///a/../b%20c":                  "path:/b c",
	"file://localhost/a":                  "path:/a",
	"About:Blank":                         "blank:about:blank",
	"http://a.test..":                     "",
	"file://server/a":                     "",
	"file:///a%00":                        "",
	"javascript:alert(1)":                 "",
	"ftp://a.test":                        "",
	"a.test":                              "",
}

func TestParseURL(t *testing.T) {
	for url, want := range urls {
		if got, err := rawx.ParseURL(url); (err == nil) != (want != "") || err == nil && got.String() != want {
			t.Errorf("%s: got %v, %v; want %q", url, got, err, want)
		}
	}
}

// A host that a URL can reach but no pattern can name could not be denied.
func FuzzEveryHostHasACanonicalName(f *testing.F) {
	for url := range urls {
		f.Add(url)
	}
	f.Fuzz(func(t *testing.T, url string) {
		resource, err := rawx.ParseURL(url)
		if err != nil || resource.Kind != rawx.Host {
			return
		}
		if again, err := rawx.ParseHost(resource.Name); err != nil || again.Name != resource.Name {
			t.Errorf("%q gives %q, which gives %q, %v", url, resource.Name, again.Name, err)
		}
	})
}

func FuzzGrantsSurviveTheWire(f *testing.F) {
	f.Add([]byte(wireGrant))
	f.Add([]byte(`{"id":"g","paths":{"allow":["/a/../{b,c}/**"]},"endpoints":{"deny":["mcp:*"]},"allowed":["read"]}`))
	f.Fuzz(func(t *testing.T, wire []byte) {
		grant, err := rawx.ParseGrant(wire)
		if err != nil {
			return
		}
		grant.Evaluate(file("/a/b"))
		written, _ := json.Marshal(grant)
		if again, err := rawx.ParseGrant(written); err != nil || !reflect.DeepEqual(again, grant) {
			t.Errorf("%+v is read back as %+v, %v", grant, again, err)
		}
	})
}
