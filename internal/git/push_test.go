package git

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func packets(lines ...string) (text string) {
	for _, line := range lines {
		text += fmt.Sprintf("%04x%s", len(line)+4, line)
	}
	return text + "0000"
}

func TestReadPushFindsEachUpdateOrFails(t *testing.T) {
	a, b, none := strings.Repeat("a", 40), strings.Repeat("b", 40), strings.Repeat("0", 40)
	update := a + " " + b + " refs/heads/x"
	signed := func(lines ...string) string {
		return packets(slices.Concat([]string{"push-cert\x00 a"}, lines, []string{"-----BEGIN PGP SIGNATURE-----\n", "\n", "ab\n", "push-cert-end\n"})...)
	}
	for input, want := range map[string]string{
		packets(update+"\x00 report-status", a+" "+none+" refs/tags/v1") + "PACK":       "[x refs/tags/v1] [] PACK",
		packets("shallow "+a, update+"\x00 push-options") + packets("ci.skip") + "PACK": "[x] [ci.skip] PACK",
		signed("pusher me\n", "\n", update+"\n"):                                        "[x] [] ",
		signed(update+"\n", "\n", a+" "+b, " refs/heads/main\n"):                        "error",
		signed(update+"\n", "\n", strings.ToUpper(a)+" "+b+" refs/heads/main\n"):        "error",
		signed("pusher me\n", "\n", "-----BEGIN A\n", update+"\n"):                      "error",
		packets(update+"\x00 push-options=1") + packets("ci.skip"):                      "[x] [ci.skip] ",
		packets(a + " " + b + " refs/heads/refs/tags/v1"):                               "[refs/heads/refs/tags/v1] [] ",
		packets(): "[] [] ",
		packets(update, strings.ToUpper(a)+" "+b+" refs/heads/main"): "error",
		packets("push-cert\x00 a", "\n"+update+"\n"):                 "error",
		packets(update, a+" "+b+" refs/heads/agent/../main"):         "error",
		packets(update, a+" "+b+" HEAD"):                             "error",
		packets(update)[:50]:                                         "error",
	} {
		from := strings.NewReader(input)
		push, err := ReadPush(from)
		branches := []string{}
		for _, update := range push.Updates {
			branches = append(branches, update.Branch())
		}
		rest, _ := io.ReadAll(from)
		if got := fmt.Sprint(branches, push.Options, " ", string(rest)); err != nil && want != "error" || err == nil && got != want {
			t.Errorf("%q: got %s, %v; want %s", input, got, err, want)
		}
	}
}

func TestParseSSHTakesOnlyGitsOwnRequests(t *testing.T) {
	for arguments, want := range map[string]string{
		"-o|SendEnv=GIT_PROTOCOL|-p|2222|git@host|git-upload-pack '/a/b.git'": "-p|2222|git@host|git-upload-pack '/a/b.git'",
		"-oProxyCommand=x|-o|ProxyCommand=y|--|host|git-receive-pack 'a b'":   "host|git-receive-pack 'a b'",
		"git@::1|git-lfs-authenticate|a/b|upload":                             "git@::1|git-lfs-authenticate a/b upload",
		"host|git-upload-pack 'a'; id":                                        "", "host|git-upload-pack '--help'": "", "host|git-shell 'a'": "", "host": "", "host|git-upload-pack 'a'\\''b'": "",
		"-p|x|host|git-upload-pack 'a'": "", "-F|file|host|git-upload-pack 'a'": "", "$(id)@host|git-upload-pack 'a'": "", "host|git-upload-pack 'a'\n": "",
	} {
		request, err := ParseSSH(strings.Split(arguments, "|"))
		if got := strings.Join(request.Arguments()[2:], "|"); err == nil && got != want || err != nil && want != "" {
			t.Errorf("%q: got %q, %v", arguments, got, err)
		}
	}
}

func TestAForgedObjectProvesNothing(t *testing.T) {
	dir := t.TempDir()
	sh := func(script string) string {
		t.Helper()
		command := exec.Command("sh", "-ec", `git() { command git -c user.name=a -c user.email=a@example.com "$@"; }; `+script)
		command.Dir, command.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}
		output, err := command.Output()
		if err != nil {
			t.Fatal(script, err)
		}
		return string(output)
	}
	ids := strings.Fields(sh(`git init -q; mkdir d; for i in 1 2 3; do echo $i > d/f; git add .; git commit -qm $i; done; git rev-parse @~2 @~ @
		other=$(git commit-tree -m other @^{tree}); echo $other; git commit-tree -m forged -p $other @~^{tree}`))
	pack := sh("printf '%s\\n' @ ^@~ | git pack-objects -q --revs --thin --stdout")
	repo, _ := Find(dir)
	unpack := func() *Incoming {
		in, err := Unpack(t.Context(), "git", t.TempDir(), Push{}, strings.NewReader(pack), []Repo{repo})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { in.Close() })
		return in
	}
	in := unpack()
	changes, err := in.Changes(ids[2])
	if !in.IsFastForward(RefUpdate{Old: ids[0], New: ids[2]}) || in.IsFastForward(RefUpdate{Old: ids[3], New: ids[2]}) || fmt.Sprint(in.Commits) != "["+ids[2]+"]" ||
		err != nil || len(changes) != 1 || changes[0] != (Version{"d/f", in.At(ids[2], "d/f")}) {
		t.Errorf("commits %v, changes %v, %v", in.Commits, changes, err)
	}

	loose := func(id string) string { return filepath.Join(".git/objects", id[:2], id[2:]) }
	sh("cp -f " + loose(ids[4]) + " " + loose(ids[1]))
	// The control: git itself is taken in.
	sh("git merge-base --is-ancestor " + ids[3] + " " + ids[2])
	in = unpack()
	if _, err := in.Changes(ids[2]); err == nil || in.IsFastForward(RefUpdate{Old: ids[3], New: ids[2]}) {
		t.Error("a forged commit was believed")
	}
}
