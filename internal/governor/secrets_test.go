package governor_test

import (
	"testing"

	"example.com/remit/internal/governor/governortest"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

const withSecrets = `
agents:
  dev:
    tools: [Read, Write]
    grants:
      - {id: project, paths: {allow: [./**]}, allowed: [read, write]}
      - {id: sibling, paths: {allow: [../api/**]}, allowed: [read]}
      - {id: packages, paths: {allow: [../store/**]}, allowed: [read], public: true}
    secrets: {files: ["**/.env*", ./**/*.key], reveal: [PORT, VITE_*]}
    never: {paths: ["**/.env.vault"], except: ["**/.env.example"]}
  dev/helper:
    tools: [Read]
    secrets: {reveal: [API_KEY]}
`

func TestSecretFilesInEveryGrantedFolder(t *testing.T) {
	w := governortest.New(t, withSecrets)
	for name, want := range map[string]policy.Verdict{
		".env": policy.Deny, "../api/deep/.env": policy.Deny, "../api/.env.vault": policy.Deny, "a.key": policy.Deny,
		"../api/.env.example": policy.Allow, "../store/x/.env": policy.Allow, "../api/a.key": policy.Allow,
	} {
		expect(t, w, request(w, "Read", name), want)
	}
}

func TestAGrantOnTheWholeMachineLeavesTheSystemsFilesAlone(t *testing.T) {
	w := governortest.New(t, `
agents:
  dev:
    tools: [Read]
    grants: [{id: all, paths: {allow: ["/**"]}, allowed: [read]}]
    secrets: {files: ["**/*.pem"]}
    never: {paths: [/usr/share/mine/**]}
`)
	for name, want := range map[string]policy.Verdict{
		"/usr/lib/a.pem": policy.Allow, "/etc/ssl/certs/a.pem": policy.Allow,
		"/srv/a.pem": policy.Deny, "/usr/src/a.pem": policy.Deny, "/usr/share/mine/a": policy.Deny,
	} {
		expect(t, w, request(w, "Read", name), want)
	}
}

func TestSecrecyAndRevealedKeys(t *testing.T) {
	w := governortest.New(t, withSecrets)
	p, err := w.Policy("dev")
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]policy.Secrecy{".env": policy.SecretValues, ".env.vault": policy.AllSecret, ".env.example": policy.NotSecret} {
		if got := p.SecrecyOf(rawx.Resource{Kind: rawx.Path, Name: w.Path(name)}); got != want {
			t.Errorf("%s: got %d, want %d", name, got, want)
		}
	}
	helper, err := w.Policy("dev/helper")
	if err != nil {
		t.Fatal(err)
	}
	if !p.Reveals("VITE_TITLE") || p.Reveals("API_KEY") || helper.Reveals("API_KEY") {
		t.Error("a key is revealed only if the agent and its parent both name it")
	}
}

func TestCreatingASecretFileCanBeApproved(t *testing.T) {
	w := governortest.New(t, withSecrets)
	create := request(w, "Write", ".env.local")
	ruling, err := w.Enforce(create)
	if err != nil || ruling.Verdict.Passes() {
		t.Fatalf("it needs no yes: %v, %v", ruling.Verdict, err)
	}
	create.Approved = ruling.Needs
	expect(t, w, create, policy.Allow)

	// The same yes is no leave to replace the file.
	w.Write(".env.local", "A=1")
	expect(t, w, create, policy.Deny)

	vault := request(w, "Write", ".env.vault")
	ruling, _ = w.Enforce(vault)
	vault.Approved = ruling.Needs
	expect(t, w, vault, policy.Deny)
}
