package policy_test

import (
	"testing"

	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

func TestAStandInShowsNoMoreThanEveryLayerAllows(t *testing.T) {
	reading := func(deny ...string) []policy.Grant {
		return []policy.Grant{{Grant: rawx.Grant{ID: "project", Paths: rawx.Scope{Allow: []string{"/app/**"}, Deny: deny}, Allowed: rawx.Read}}}
	}
	parent := policy.Rules{Sandbox: policy.AutoSandbox, Grants: reading("/app/carved/**"), Never: policy.Never{Paths: []string{"/app/prod.env"}}}
	own := policy.Rules{Grants: reading(), Secrets: policy.Secrets{Files: []string{"/**/*.env", "/home/.npmrc", "/home/.netrc"}, Reveal: []string{"API_KEY"}}}
	p := policy.New(policy.Sources{Parents: []policy.Definition{{Rules: parent}}, Agent: policy.Definition{Rules: own}}, policy.Protection{})
	for name, want := range map[string]policy.Secrecy{
		"/app/dev.env": policy.SecretValues, "/home/.npmrc": policy.SecretValues, "/app/prod.env": policy.AllSecret,
		"/app/carved/a.env": policy.NotSecret, "/other/a.env": policy.NotSecret, "/home/.netrc": policy.NotSecret, "/app/main.go": policy.NotSecret,
	} {
		if got := p.FileAccess(policy.ConfinedCall{}).StandInFor(rawx.Resource{Kind: rawx.Path, Name: name}); got != want {
			t.Errorf("%s: got %d, want %d", name, got, want)
		}
	}
	if p.PassesVariable("API_KEY", "a") {
		t.Error("an agent revealed a variable that its parent keeps out")
	}
}
