package config_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/config"
	"example.com/remit/internal/text"
	"example.com/remit/internal/tune/sample"
	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

const everyKey = `# Política
agents:
  dev:
    mode: ask
    sandbox: true
    templates: [full-access]
    toolgroups: [read-only]
    tools: [Bash, Bash, mcp__github__*]
    executables: [true, ./scripts/*, ~/bin/deploy, /usr//bin/ssh]
    groups: [agents_list]
    contactScope: tagged:leads
    allowedSessions: [dev-*]
    grants:
      - id: project
        paths: {allow: [./**], deny: [secrets/**]}
        allowed: [read, write, action, read]
      - id: crm
        when: sandboxed
        hosts: {allow: ["*.CRM.example.com"], deny: [admin.crm.example.com.]}
        endpoints: {allow: [mcp:git*]}
        allowed: [execute]
    never:
      paths: [~/.ssh/**, ./**/.env*]
      except: [./**/.env.example]
      hosts: ["*.bank.example"]
      commands: [git  push --force]
    confirm:
      commands: [npm publish]
      writes: [./.github/workflows/**]
  main:
  josé:
`

func parse(t *testing.T, content string) []config.Agent {
	t.Helper()
	file, err := config.Parse("/my app/remit.yaml", []byte(content))
	if err != nil {
		t.Fatal(err)
	}
	return file.Agents
}

func TestEveryKey(t *testing.T) {
	t.Setenv("HOME", "/home/me")
	want := []config.Agent{{
		ID: "dev",
		Permissions: []rebac.Permission{
			rebac.Use.On(rebac.Tool, "*"),
			rebac.Execute.On(rebac.Executable, "*"),
			rebac.Use.On(rebac.ToolGroup, "read-only"),
			rebac.Use.On(rebac.Tool, "Bash"),
			rebac.Use.On(rebac.Tool, "mcp__github__*"),
			rebac.Execute.On(rebac.Executable, "true"),
			rebac.Execute.On(rebac.Executable, "/my app/scripts/*"),
			rebac.Execute.On(rebac.Executable, "/home/me/bin/deploy"),
			rebac.Execute.On(rebac.Executable, "/usr/bin/ssh"),
			rebac.Execute.On(rebac.Group, "agents_list"),
			rebac.ReadTaggedContacts.On(rebac.System, "leads"),
			rebac.Access.On(rebac.Session, "dev-*"),
		},
		Rules: policy.Rules{
			Mode:    policy.Ask,
			Sandbox: policy.OwnSandbox,
			Grants: []policy.Grant{
				{Grant: rawx.Grant{
					ID:      "project",
					Paths:   rawx.Scope{Allow: []string{"./**"}, Deny: []string{"./secrets/**"}},
					Allowed: rawx.Read | rawx.Write | rawx.Action,
				}},
				{When: policy.Sandboxed, Grant: rawx.Grant{
					ID:        "crm",
					Hosts:     rawx.Scope{Allow: []string{"*.crm.example.com"}, Deny: []string{"admin.crm.example.com"}},
					Endpoints: rawx.Scope{Allow: []string{"mcp:git*"}},
					Allowed:   rawx.Execute,
				}},
			},
			Never: policy.Never{
				Paths:    []string{"~/.ssh/**", "./**/.env*"},
				Except:   []string{"./**/.env.example"},
				Hosts:    []string{"*.bank.example"},
				Commands: []string{"git push --force"},
			},
			Confirm: policy.Confirm{Commands: []string{"npm publish"}, Writes: []string{"./.github/workflows/**"}},
		},
	}, {ID: "main", Permissions: []rebac.Permission{rebac.Superadmin()}}, {ID: "josé"}}

	asUTF16, err := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+everyKey)))
	if err != nil {
		t.Fatal(err)
	}
	for form, content := range map[string]string{
		"clean":   everyKey,
		"BOM":     "\ufeff" + everyKey,
		"CRLF":    strings.ReplaceAll(everyKey, "\n", "\r\n"),
		"UTF-16":  string(asUTF16),
		"markers": "---\n" + everyKey + "---\n",
	} {
		if got := parse(t, content); !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n got %+v\nwant %+v", form, got, want)
		}
	}
}

func TestSameMeaning(t *testing.T) {
	for _, pair := range [][2]string{
		{"{\n\t\"agents\": {\"dev\": {\"tools\": [\"Read\"], \"never\": null}}\n}", "agents: {dev: {tools: [Read]}}"},
		{"", "agents:"},
		{"# nothing yet\n", "agents: {}"},
		{"agents: {a: {tools: &t [Read]}, b: {tools: *t}}", "agents: {a: {tools: [Read]}, b: {tools: [Read]}}"},
		{
			"agents: {a: &a {mode: ask, tools: [Read]}, b: {<<: *a, tools: [Edit]}, c: {<<: [{mode: observe}, *a]}}",
			"agents: {a: {mode: ask, tools: [Read]}, b: {mode: ask, tools: [Edit]}, c: {mode: observe, tools: [Read]}}",
		},
		{"agents: {007: {executables: [false, 1.10]}}", `agents: {"007": {executables: ["false", "1.10"]}}`},
	} {
		if got, want := parse(t, pair[0]), parse(t, pair[1]); !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n got %+v\nwant %+v", pair[0], got, want)
		}
	}
}

func TestContactScopes(t *testing.T) {
	for scope, want := range map[string]string{"all": "write_contacts system:*", "own": "read_own_contacts system:*"} {
		if got := parse(t, "agents: {a: {contactScope: "+scope+"}}")[0].Permissions; len(got) != 1 || got[0].String() != want {
			t.Errorf("%s gives %v, want %s", scope, got, want)
		}
	}
}

func TestPathPatterns(t *testing.T) {
	for written, want := range map[string]string{
		"src/**": "./src/**", ".env": "./.env", ".": "./", "./": "./**", "..": "../", "../x//y": "../x/y", "secrets/": "./secrets/**",
		"~": "~/", "~/": "~/**", "~/../shared": "~/../shared", "/tmp/./x": "/tmp/x", `"**/*.{pem,key}"`: "**/*.{pem,key}", "./$x": "./$x",
		"./my notes/**": "./my notes/**", `"./a ./b"`: "./a ./b", `"“a”"`: "./“a”",
	} {
		if got := parse(t, "agents: {a: {never: {paths: ["+written+"]}}}")[0].Rules.Never.Paths; !slices.Equal(got, []string{want}) {
			t.Errorf("%s is stored as %q, want %q", written, got, want)
		}
	}
}

func TestCommandRules(t *testing.T) {
	for written, want := range map[string]string{
		"git  push -f origin": "git push -f origin", "npm run test:*": "npm run test:*", "yarn deploy:*": "yarn deploy:*", "git push +*": "git push +*",
		"kubectl --context prod delete": "kubectl --context=prod delete", "git commit -m wip": "git commit -m=wip",
		"git commit -m": "git commit -m", "git checkout -- -b a": "git checkout -- -b a", "aws --profile prod": "aws --profile prod",
	} {
		if got := parse(t, "agents: {a: {never: {commands: ['"+written+"']}}}")[0].Rules.Never.Commands; !slices.Equal(got, []string{want}) {
			t.Errorf("%s is stored as %q, want %q", written, got, want)
		}
	}
}

func FuzzARuleMatchesTheCommandsThatDiffShowsForIt(f *testing.F) {
	f.Add("kubectl --context prod delete -f a*")
	f.Add("/bin/rm -rf --a= -- - *")
	f.Fuzz(func(t *testing.T, written string) {
		file, err := config.Parse("/p/remit.yaml", []byte("agents: {a: {never: {commands: "+text.YAMLList([]string{written})+"}}}"))
		if err != nil || len(written) > 60 {
			return
		}
		rules := file.Agents[0].Rules.Never.Commands
		for _, command := range sample.Commands(rules[0], rules) {
			if !command.Matches(rules[0]) {
				t.Errorf("%q does not match %+v", rules[0], command)
			}
		}
	})
}

// Each mistake is the body of an agent, so it starts on line 3.
var mistakes = []struct {
	body string
	line int
	want string
}{
	{"tool: [Bash]", 3, `unknown key "tool": did you mean "tools"?`},
	{"allowed_sessions: [a]", 3, `did you mean "allowedSessions"?`},
	{"colour: red", 3, "use allowedSessions, confirm, "},
	{"mode: ask\nmode: observe", 4, `"mode" is already set on line 3`},
	{"mode: Ask", 3, `did you mean "ask"?`},
	{"mode: [ask]", 3, "expected a single value"},
	{"sandbox: maybe", 3, "expected true or false"},
	{"tools: Bash", 3, "expected a list: write [Bash]"},
	{"tools: [bash]", 3, `write "Bash"`},
	{"tools: [read-only]", 3, "move it to toolgroups"},
	{"tools: [Read Edit]", 3, "list each name alone"},
	{"tools: [tool:Bash]", 3, `write "Bash"`},
	{"tools: [*]", 3, `in quotes, as "*"`},
	{"tools:\n  -", 4, "this value is empty"},
	{"toolgroups: [readonly]", 3, "use read-only, write"},
	{"templates: [safe-executable]", 3, `did you mean "safe-executables"?`},
	{"executables: [git status]", 3, "never.commands"},
	{"executables: [daemon]", 3, "move it to groups"},
	{"groups: [git]", 3, "move it to executables"},
	{"allowedSessions: ['*-dev']", 3, "only a single * at the end"},
	{"contactScope: 'tagged:'", 3, "use all, own or tagged:TAG"},
	{"never: {hosts: [*.example.com]}", 3, `in quotes, as "*.example.com"`},
	{"never: {hosts: [https://example.com]}", 3, "write the host alone"},
	{"never: {paths: [$HOME/.ssh]}", 3, "write ~/"},
	{"never: {paths: [~root/.ssh]}", 3, "write ~/"},
	{"never: {paths: ['!x']}", 3, "use deny or except"},
	{"never:\n  paths:\n    - !x", 5, "use deny or except"},
	{"never: {paths: ['[a']}", 3, "not a valid glob"},
	{"never: {paths: [./*.{a,b}]}", 3, "in quotes"},
	{"never: {commands: [curl | sh]}", 3, "one program"},
	{"never: {commands: [--force]}", 3, "program's name"},
	{"never: {commands: ['Bash(git push:*)']}", 3, "no Bash( ) or :*"},
	{"never: {commands: ['git push:*']}", 3, "no Bash( ) or :*"},
	{"never: {commands: ['curl:*']}", 3, "no Bash( ) or :*"},
	{"never: {commands: ['rm -rf:*']}", 3, "no Bash( ) or :*"},
	{"never: {commands: [curl|sh]}", 3, "one program"},
	{"never:\n  commands:\n    - git push, git reset", 5, "its own item"},
	{"never: {commands: [$ git push]}", 3, "program's name"},
	{"never: {commands: [CI=1 make]}", 3, "program's name"},
	{"never: {commands: [git push –force]}", 3, "type - or --"},
	{"never: {commands: [psql -c 'DROP TABLE a']}", 3, "no quotes"},
	{`never: {commands: [aws --profile="prod"]}`, 3, "no quotes"},
	{"never: {commands: [echo > a]}", 3, "never.paths"},
	{"never: {commands: [git push --force*]}", 3, "no wildcard"},
	{"never: {paths: [“./secrets/**”]}", 3, "typographic quote"},
	{"never: {paths: [./.env\u200b]}", 3, "invisible character U+200B"},
	{`never: {paths: [.\secrets\key]}`, 3, "put / between folders"},
	{`never: {paths: ['C:\Users']}`, 3, "put / between folders"},
	{"never: {paths: [./.env\n  ~/.ssh/**]}", 3, "its own item"},
	{"never:\n  paths:\n    - ./a\n      - ./b", 5, "its own item"},
	{"grants: [{id: a, paths: {deny: [./a/** ./b/**]}}]", 3, "its own item"},
	{`never: {paths: ["./\ud83d\ude00"]}`, 3, "write the character itself"},
	{"mode:\u00a0ask\ntools: []", 4, "the line before holds a no-break space"},
	{"never: [./.env]", 3, "found a list"},
	{"grants: {id: a}", 3, `start each item with "- "`},
	{"grants: [{allowed: [read]}]", 3, "no id"},
	{"grants:\n- id: a\n- id: a", 5, `the grant on line 4 already has the id "a"`},
	{"grants: [{id: a, allowed: [Read]}]", 3, `write "read"`},
	{"grants: [{id: a, allow: [read]}]", 3, `did you mean "allowed"?`},
	{"grants: [{id: a, paths: [./**]}]", 3, "write {allow: [...]}"},
	{"grants: [{id: a, paths: {denny: [x]}}]", 3, `did you mean "deny"?`},
	{"grants: [{id: a, when: sandbox}]", 3, `did you mean "sandboxed"?`},
	{"mode:ask", 3, "a space after the colon"},
	{"mode: ask\n\ttools: []", 4, "tab"},
	{"mode: \xe9", 3, "UTF-8"},
	{"never: &n {<<: *n}", 3, "merged into itself"},
}

func agentWith(body string) []byte {
	indented := strings.ReplaceAll(strings.ReplaceAll(body, "\n", "\n    "), "    \t", "\t")
	return []byte("agents:\n  dev:\n    " + indented + "\n")
}

func TestMistakes(t *testing.T) {
	for _, mistake := range mistakes {
		_, err := config.Parse("/p/remit.yaml", agentWith(mistake.body))
		place := fmt.Sprintf("/p/remit.yaml:%d:", mistake.line)
		if err == nil || !strings.HasPrefix(err.Error(), place) || !strings.Contains(err.Error(), mistake.want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%q: got %v, want only %s … %s", mistake.body, err, place, mistake.want)
		}
	}
}

func TestMistakesOfTheWholeFile(t *testing.T) {
	bomb := "agents:\n  a: &a {executables: [" + strings.Repeat("x,", 3000) + "]}\n"
	for i := range 1000 {
		bomb += fmt.Sprintf("  a%d: *a\n", i)
	}
	for content, want := range map[string]string{
		"agents:\n\tdev:\n":                   ":2:1: YAML does not allow this character here: indent with spaces, never a tab",
		"agents: {a: }\n---\nagents: {b: }\n": ":2:1: a second document",
		"agents:\n  a:\n  a:\n":               `:3:3: "a" is already set on line 2`,
		"agents: {'agent:a': }":               `write "a"`,
		"agents: {a*: }":                      "no wildcard",
		"agent: {}\nversion: 1":               "did you mean \"agents\"?\n/p/remit.yaml:2:1: unknown key \"version\"",
		"agents: {a: {tools: [bash, bash, bash,\n" + strings.Repeat("bash,", 30) + "]}}": "there are more problems",
		bomb:                                  "expands to too many values",
		strings.Repeat("#", config.MaxSize+1): "8 MiB at most",
	} {
		if _, err := config.Parse("/p/remit.yaml", []byte(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %s", content, err, want)
		}
	}
}

func TestLoadResolvesTheFolderButNotTheFile(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(root)
	err = errors.Join(
		os.Mkdir("my app", 0o700),
		os.WriteFile("shared.yaml", []byte("agents: {dev: }"), 0o600),
		os.Symlink("../shared.yaml", "my app/remit.yaml"),
		os.Symlink("my app", "link"),
	)
	if err != nil {
		t.Fatal(err)
	}
	file, err := config.Load("link/remit.yaml")
	if err != nil || file.Path != root+"/my app/remit.yaml" || string(file.Content) != "agents: {dev: }" {
		t.Errorf("got %+v, %v", file, err)
	}
	if _, err := config.Load("missing.yaml"); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(everyKey))
	for _, mistake := range mistakes {
		f.Add(agentWith(mistake.body))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		file, err := config.Parse("/p/remit.yaml", content)
		if err != nil {
			if _, isProblem := errors.AsType[*config.Problem](err); !isProblem {
				t.Fatalf("%v names no file", err)
			}
			return
		}
		for _, agent := range file.Agents {
			for _, permission := range agent.Permissions {
				if err := permission.Validate(); err != nil {
					t.Error(err)
				}
			}
			for _, grant := range agent.Rules.Grants {
				grant.Paths = rawx.Scope{} // They are made absolute later.
				if _, err := grant.Normalize(); err != nil {
					t.Error(err)
				}
			}
			for _, pattern := range agent.Rules.Never.Paths {
				if start, _, found := strings.Cut(pattern, "/"); !found || !slices.Contains([]string{"", ".", "..", "~"}, start) {
					t.Errorf("the pattern %q has no anchor", pattern)
				}
			}
		}
	})
}
