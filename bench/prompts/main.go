// Prompts counts how many commands of recorded sessions prompt or are denied under the starter policy.
//
//	go -C bench run ./prompts -bin FOLDER SESSIONS.jsonl
//
// Each line of the file is {"command": …, "source": "OWNER/REPOSITORY", "session": …}, with @P@ for the project and @H@ for
// the home. The commands go to the real hook in order, and each prompt gets a yes. None of them is run.
package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	bin       = flag.String("bin", "", "the folder that holds remit and remit-hook")
	parent    = flag.String("in", "/var/tmp", "where to make the throwaway projects; the starter opens /tmp, so not there")
	shell     = flag.String("shell", "/bin/bash", "the shell that the commands are meant for")
	isGranted = flag.Bool("grant-origin", false, "first grant read, write and action on the origin's repository")
	isVerbose = flag.Bool("v", false, "print each command that is stopped, and why")
)

type line struct{ Command, Source, Session string }

func main() {
	log.SetFlags(0)
	if flag.Parse(); flag.NArg() != 1 || !filepath.IsAbs(*bin) {
		log.Fatal("usage: prompts -bin /FOLDER [-grant-origin] [-v] SESSIONS.jsonl")
	}
	if err := run(flag.Arg(0)); err != nil {
		log.Fatal(err)
	}
}

func run(file string) error {
	content, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	root, err := os.MkdirTemp(*parent, "prompts")
	if err != nil {
		return err
	}
	defer os.RemoveAll(root)

	var lines []line
	projects := map[string]*project{}
	for text := range bytes.Lines(content) {
		var l line
		if json.Unmarshal(text, &l) != nil || l.Command == "" {
			return fmt.Errorf("%s:%d: not a JSON object with a command", file, len(lines)+1)
		}
		if projects[l.Source] == nil {
			if projects[l.Source], err = newProject(filepath.Join(root, strconv.Itoa(len(projects))), l.Source); err != nil {
				return err
			}
		}
		l.Command = projects[l.Source].place(l.Command)
		lines = append(lines, l)
	}

	verdicts, total := map[string]int{}, len(lines)
	for i, l := range lines {
		verdict, reason, err := projects[l.Source].judge(l, strconv.Itoa(i))
		if err != nil {
			return err
		}
		if verdicts[verdict]++; *isVerbose && verdict != "allow" {
			fmt.Printf("%s %s:%d %q\n\t%s\n", verdict, l.Session, i+1, l.Command, strings.ReplaceAll(reason, "\n", "\n\t"))
		}
	}
	for _, verdict := range slices.Sorted(maps.Keys(verdicts)) {
		fmt.Printf("%-5s %5d\n", verdict, verdicts[verdict])
	}
	fmt.Printf("%.2f%% of %d commands prompt or are denied\n", 100*float64(total-verdicts["allow"])/float64(max(total, 1)), total)
	return nil
}

// project stands in for a repository whose files are not recorded. It has the usual files of four languages.
type project struct{ dir, home, source string }

var files = map[string]string{
	"go.mod": "module example.com/app\n", "package.json": "{}\n", "pyproject.toml": "", "Cargo.toml": "", "README.md": "", "src/main.go": "",
	".env": "KEY=dummy-value\n", ".gitignore": ".env\nnode_modules/\ntarget/\ndist/\nbuild/\n.venv/\n",
}

func newProject(root, source string) (*project, error) {
	p := &project{dir: filepath.Join(root, "home", "code", "app"), home: filepath.Join(root, "home"), source: source}
	for name, content := range files {
		name = filepath.Join(p.dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(content), 0o600)); err != nil {
			return nil, err
		}
	}
	remit := filepath.Join(*bin, "remit")
	steps := [][]string{
		{"git", "init", "--quiet", "--initial-branch", "main"}, {"git", "add", "."},
		{"git", "remote", "add", "origin", "https://github.com/" + source + ".git"},
		{remit, "init", "--client", "claude-code"}, {remit, "install", "codex"},
	}
	if *isGranted {
		steps = append(steps, []string{
			remit, "grants", "add", "agent:app", "--id", "own-repo", "--host", "github.com", "--host", "api.github.com",
			"--repo", source, "--allow", "read,write,action",
		})
	}
	for _, step := range steps {
		if _, err := p.output(nil, step...); err != nil {
			return nil, err
		}
	}
	return p, nil
}

var (
	// ownNotes is the folder in which Claude Code keeps a project's long tool output, which is named after the project's path.
	ownNotes    = regexp.MustCompile(`@H@/\.claude/projects/-[\w-]+`)
	newUpstream = regexp.MustCompile(`git (?:-C \S+ )?push -u origin (\w[\w/.-]*)`)
	// outerFolder is the way to a path in the home, or beside the project.
	outerFolder = regexp.MustCompile(`[ "'](@H@|~|\.\.)(/\.?\w[\w.-]*)+/`)
)

// place fills in a command's folders, and makes those outside the project, which the real machine had.
func (p *project) place(command string) string {
	command = ownNotes.ReplaceAllLiteralString(command, "@H@/.claude/projects/"+regexp.MustCompile(`\W|_`).ReplaceAllString(p.dir, "-"))
	for _, folder := range outerFolder.FindAllString(command, -1) {
		start, rest, _ := strings.Cut(folder[1:], "/")
		_ = os.MkdirAll(filepath.Join(map[string]string{"@H@": p.home, "~": p.home, "..": filepath.Dir(p.dir)}[start], rest), 0o700) // A file may be in the way.
	}
	// The recordings have "user" for the name of a person who owns a repository.
	return strings.NewReplacer("@P@", p.dir, "@H@", p.home, "user/"+path.Base(p.source)+" ", p.source+" ", "user/"+path.Base(p.source)+"/", p.source+"/").Replace(command)
}

func (p *project) output(stdin []byte, words ...string) ([]byte, error) {
	var stderr bytes.Buffer
	command := exec.Command(words[0], words[1:]...)
	command.Dir, command.Stdin, command.Stderr = p.dir, bytes.NewReader(stdin), &stderr
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + p.home, "USER=user", "SHELL=" + *shell, "CLAUDE_PROJECT_DIR=" + p.dir}
	stdout, err := command.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w: %s", strings.Join(words, " "), err, &stderr)
	}
	return stdout, err
}

// judge returns allow, ask or deny. After a prompt it tells the hook that the call has run, as a client does after a yes.
func (p *project) judge(l line, id string) (verdict, reason string, err error) {
	// The branch is not recorded, but a session that sets one's upstream is on it.
	if pushed := newUpstream.FindStringSubmatch(l.Command); pushed != nil {
		if _, err := p.output(nil, "git", "symbolic-ref", "HEAD", "refs/heads/"+pushed[1]); err != nil {
			return "", "", err
		}
	}
	// Nor is the client. Only Claude Code can prompt, so it stands for both, but for Codex's own memories.
	client := "claude-code"
	if strings.Contains(l.Command, "/.codex/memories/") {
		client = "codex"
	}
	send := func(event string) ([]byte, error) {
		input, err := json.Marshal(map[string]any{
			"hook_event_name": event, "session_id": l.Session, "tool_use_id": id, "cwd": p.dir, "tool_name": "Bash", "tool_input": map[string]string{"command": l.Command},
		})
		if err != nil {
			return nil, err
		}
		return p.output(input, filepath.Join(*bin, "remit-hook"), client)
	}
	output, err := send("PreToolUse")
	if _, isBlocked := errors.AsType[*exec.ExitError](err); isBlocked {
		return "deny", err.Error(), nil
	}
	var reply struct {
		HookSpecificOutput struct{ PermissionDecision, PermissionDecisionReason string }
	}
	if err == nil && len(output) > 0 {
		err = json.Unmarshal(output, &reply)
	}
	// With no decision, the client's own rules have the last word, as they would without Remit.
	if verdict = cmp.Or(reply.HookSpecificOutput.PermissionDecision, "allow"); err == nil && verdict == "ask" {
		_, err = send("PostToolUse")
	}
	return verdict, reply.HookSpecificOutput.PermissionDecisionReason, err
}
