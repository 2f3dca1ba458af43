package git

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"example.com/remit/internal/text"
)

// The programs that git and Git LFS run on a server.
const (
	UploadPack      = "git-upload-pack"
	UploadArchive   = "git-upload-archive"
	ReceivePack     = "git-receive-pack"
	LFSAuthenticate = "git-lfs-authenticate"
	LFSTransfer     = "git-lfs-transfer"
)

// EmptyPush is what a client with nothing to push sends.
const EmptyPush = "0000"

// SSHRequest is what git asks of ssh. Each part is plain enough to be given to another ssh, and to a server's shell.
type SSHRequest struct {
	User, Host, Port string
	Service, Path    string
	// Operation is Git LFS's "upload" or "download".
	Operation string
}

var (
	sshDestination = text.LazyRegexp(`^(?:(\w[\w.+@-]*)@)?(\w[\w.-]*|[0-9a-fA-F:]+)$`)
	sshService     = text.LazyRegexp(`^(git-[a-z-]+) (?:'([\w~/][\w~/.+@ -]*)'|([\w~/][\w~/.+@-]*))(?: (upload|download))?$`)
)

// ParseSSH reads the arguments that git gives to ssh. It drops every option but the port.
func ParseSSH(arguments []string) (r SSHRequest, err error) {
	for len(arguments) > 1 && strings.HasPrefix(arguments[0], "-") {
		switch option := arguments[0]; option {
		case "-p":
			r.Port, arguments = arguments[1], arguments[1:]
		case "-o":
			arguments = arguments[1:]
		}
		arguments = arguments[1:]
	}
	if _, err := strconv.ParseUint(cmp.Or(r.Port, "22"), 10, 16); err != nil || len(arguments) < 2 {
		return r, errors.New("this ssh is for git alone, which gives it a host and a command")
	}
	destination, command := sshDestination().FindStringSubmatch(arguments[0]), sshService().FindStringSubmatch(strings.Join(arguments[1:], " "))
	if destination == nil || command == nil || !slices.Contains([]string{UploadPack, UploadArchive, ReceivePack, LFSAuthenticate, LFSTransfer}, command[1]) ||
		strings.HasPrefix(command[1], "git-lfs-") != (command[4] != "") {
		return r, fmt.Errorf("this ssh carries only git's own protocol, to a plainly named repository, and not %.200q", strings.Join(arguments, " "))
	}
	r.User, r.Host, r.Service, r.Path, r.Operation = destination[1], destination[2], command[1], command[2]+command[3], command[4]
	return r, nil
}

// PortNumber returns the port, as far as git knows it.
func (r SSHRequest) PortNumber() uint16 {
	port, _ := strconv.ParseUint(cmp.Or(r.Port, "22"), 10, 16) // It has been checked.
	return uint16(port)
}

// Writes reports whether the request is part of a push.
func (r SSHRequest) Writes() bool { return r.Service == ReceivePack || r.Operation == "upload" }

func (r SSHRequest) destination() string { return strings.TrimPrefix(r.User+"@"+r.Host, "@") }

// URL returns the repository's.
func (r SSHRequest) URL() string {
	return "ssh://" + strings.TrimSuffix(r.destination()+":"+r.Port, ":") + "/" + strings.TrimPrefix(r.Path, "/")
}

// Arguments returns those for the real ssh.
func (r SSHRequest) Arguments() []string {
	arguments := []string{"-o", "SendEnv=GIT_PROTOCOL"}
	if r.Port != "" {
		arguments = append(arguments, "-p", r.Port)
	}
	if r.Operation != "" {
		return append(arguments, r.destination(), r.Service+" "+text.ShellWord(r.Path)+" "+r.Operation)
	}
	return append(arguments, r.destination(), r.Service+" '"+r.Path+"'")
}
