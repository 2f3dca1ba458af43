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

// SplitURL returns the scheme and authority of a remote repository's URL, and its path. For git@HOST:PATH that is
// ssh://git@HOST and PATH. For a folder, the first is "".
func SplitURL(url string) (origin, path string) {
	if scheme, rest, hasScheme := strings.Cut(url, "://"); hasScheme {
		authority, path, _ := strings.Cut(rest, "/")
		return scheme + "://" + authority, path
	}
	host, path, found := strings.Cut(url, ":")
	if open, end := strings.IndexByte(url, '['), strings.Index(url, "]:"); open >= 0 && open < end && open <= len(host) {
		host, path = url[:end+1], url[end+2:]
	}
	if !found || host == "" || strings.Contains(host, "/") {
		return "", url
	}
	return "ssh://" + host, path
}
