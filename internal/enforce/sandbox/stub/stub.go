// Package stub is Remit under the name of another program, such as gh or git's signer.
// A stub decides nothing: it tells the session server how it was run, and does as it is told.
package stub

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

const (
	// Folder is where the sandbox shows Program and Links.
	Folder = "/dev/remit"
	// Program is Remit's own binary.
	Program = Folder + "/program"
	// Script is a file that is a stub under its own path.
	Script = "#!" + Program + "\n"
	// Links has a folder for each name, so that PATH can hold any choice of them.
	Links = Folder + "/stubs"
	// Socket is the session server's. It is abstract, and so belongs to the sandbox's network.
	Socket = "@remit-stubs"
	// Channel is a descriptor that a call inherits where it can make no unix socket but a pair. A stub sends one of a pair over it.
	Channel = 100
	// SocketVariable names the socket for the git of a program that runs outside.
	SocketVariable = "REMIT_STUB_SOCKET"
)

// Path returns the stub of a name, as the sandbox shows it.
func Path(name string) string { return path.Join(Links, name, name) }

// WithoutStubs returns a PATH without the folders of stubs.
func WithoutStubs(searchPath string) string {
	return strings.Join(slices.DeleteFunc(filepath.SplitList(searchPath), func(folder string) bool { return path.Dir(folder) == Links }), ":")
}

// Request is a stub's first message, and comes with its three streams.
type Request struct {
	Args, Env []string
	Umask     int
}

// Step is an instruction to a stub.
type Step struct {
	Kind Kind
	// Name is a file to open, or a program to become.
	Name string
	// Code is the exit code.
	Code int
}

// Kind is what a stub is to do.
type Kind int

const (
	// Exit ends it.
	Exit Kind = iota
	// Become replaces it with the program of that name, which gets nothing from Remit.
	Become
	// Open has it open a file with its own rights. It answers with an error's text, or with "" and the file.
	Open
	// Create is the same for a file to write.
	Create
	// Share is the same for a descriptor that it has, by number.
	Share
	// Forward has it say that it is ready, and send each signal that it gets from now on.
	Forward
)
