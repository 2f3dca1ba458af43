package git

import (
	"path"
	"strings"
)

// IsRemoteHelper reports whether a URL names a program to reach the repository with, as in ext::COMMAND.
func IsRemoteHelper(url string) bool {
	transport, _, found := strings.Cut(url, "::")
	return found && !strings.ContainsAny(transport, "/[")
}

// IsNativeScheme reports whether a URL scheme is one of those for SSH or git's own protocol.
func IsNativeScheme(scheme string) bool { return among("ssh git git+ssh ssh+git", scheme) }

// CloneFolder returns the folder that `git clone` makes for a URL when it is given none.
func CloneFolder(url string) string {
	name := path.Base(strings.TrimSuffix(strings.TrimRight(url[strings.LastIndexByte(url, ':')+1:], "/"), "/.git"))
	return strings.TrimSuffix(name, ".git")
}
