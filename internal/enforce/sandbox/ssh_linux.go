package sandbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"example.com/remit/internal/analysis/web"
	"example.com/remit/internal/enforce/egress"
	"example.com/remit/internal/enforce/sandbox/stub"
	"example.com/remit/internal/git"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// sshStub is the name of the ssh that a confined git runs.
const sshStub = "git-ssh"

// relayGit serves git's ssh: it runs the person's own outside, for git's protocol alone, and judges a push on its way.
func relayGit(r *stubRun) (int, error) {
	request, err := git.ParseSSH(r.Args[1:])
	switch {
	case err != nil:
		return 0, err
	case request.Service == git.LFSTransfer:
		// Git LFS then asks for HTTPS, whose requests are judged.
		return stub.NotFound, nil
	}
	need, question := r.call.exit.questionOfSSH(request)
	permitted, cut := context.WithCancel(context.Background())
	defer cut()
	release, err := r.call.exit.egress.Admit(question, cut)
	if err != nil {
		return stub.CannotRun, nil //nolint:nilerr // The call has been told.
	}
	defer release()
	person := r.call.session.keys.person()
	line := person.SSHCommand()
	command := exec.CommandContext(permitted, "/bin/sh", slices.Concat([]string{"-c", line + ` "$@"`, "ssh"}, request.Arguments())...)
	command.Cancel = func() error {
		r.call.Tell("git's connection to " + need.Resource.Name + " was cut, since access to it was revoked")
		return signalOutside(command, syscall.SIGKILL)
	}
	command.Dir, command.Env = "/", withVariables(person.Env, "GIT_PROTOCOL")
	if lookUp(r.Env, "GIT_PROTOCOL") == "version=2" {
		command.Env = append(command.Env, "GIT_PROTOCOL=version=2")
	}
	command.Stdin, command.Stdout, command.Stderr = r.streams[0], r.streams[1], r.streams[2]
	switch request.Service {
	case git.ReceivePack:
		return r.relayPush(command, need, request.URL())
	case git.LFSAuthenticate:
		return r.relayToken(command)
	default:
		return r.runOutside(command)
	}
}

// questionOfSSH returns what a request needs. The person's key is a login, so it must be lent too.
func (e *exit) questionOfSSH(request git.SSHRequest) (policy.AccessNeed, egress.Question) {
	host, err := rawx.ParseHost(request.Host)
	need := e.egress.NeedOn(egress.Target{Host: host, Port: request.PortNumber()}, rawx.Read)
	if need.Request.Repo = web.RepoAt(request.Path); request.Writes() {
		need.Capabilities = rawx.Write
	}
	question := egress.Question{Tool: "ssh", URL: request.URL(), Needs: []policy.Need{need}}
	switch lent := need; {
	case err != nil || need.Request.Repo == "":
		question.Needs = []policy.Need{policy.Refuse(errors.New("this URL names no host and repository plainly"))}
	case !e.egress.LendsLogin(need):
		lent.Login, lent.Note = true, "SSH takes the user's key, which only a git that the call's own text names is lent"
		question.Needs = []policy.Need{lent}
	}
	return need, question
}

func (r *stubRun) relayPush(command *exec.Cmd, to policy.AccessNeed, url string) (int, error) {
	input, toServer, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer input.Close()
	command.Stdin = input
	go func() {
		defer toServer.Close()
		switch judged, err := r.call.exit.egress.JudgePush(r.call.ctx, to, url, r.streams[0]); {
		case err != nil:
			// Git says why it left, and the server gets nothing.
		case judged.Content != nil:
			defer judged.Content.Close()
			_, _ = io.Copy(toServer, judged.Content) // The server says why it left.
		default:
			fmt.Fprint(r.streams[1], judged.Rejection)
			fmt.Fprint(toServer, git.EmptyPush)
		}
	}()
	return r.runOutside(command)
}

// relayToken gives Git LFS a stand-in for the token that the server issues.
func (r *stubRun) relayToken(command *exec.Cmd) (int, error) {
	var output bytes.Buffer
	command.Stdin, command.Stdout = nil, &output
	if code, err := r.runOutside(command); code != 0 || err != nil {
		return code, err
	}
	answer, err := r.call.session.keys.withTokenKept(output.Bytes())
	if err != nil {
		return 0, fmt.Errorf("the answer of git-lfs-authenticate: %w", err)
	}
	_, err = r.streams[1].Write(answer)
	return 0, err
}

// withTokenKept returns an answer of git-lfs-authenticate with a stand-in for its token.
func (k *keyring) withTokenKept(printed []byte) ([]byte, error) {
	var answer struct {
		Href      string            `json:"href"`
		Header    map[string]string `json:"header,omitempty"`
		ExpiresIn int               `json:"expires_in,omitempty"`
		ExpiresAt string            `json:"expires_at,omitempty"`
	}
	if err := json.Unmarshal(printed, &answer); err != nil {
		return nil, err
	}
	address, err := url.Parse(answer.Href)
	if err != nil {
		return nil, err
	}
	for name, value := range answer.Header {
		if strings.EqualFold(name, "Authorization") {
			start := strings.IndexByte(value, ' ') + 1
			answer.Header[name] = value[:start] + k.keepToken(address, value[start:])
		}
	}
	return json.Marshal(answer)
}
