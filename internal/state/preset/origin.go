package preset

import (
	"net/netip"
	"net/url"
	"strings"

	"example.com/remit/internal/git"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/text"
	"example.com/remit/rawx"
)

// origin is where a project was cloned from. Repo is empty unless the URL plainly names one repository.
type origin struct {
	Host, Repo string
	// Port is set for a local host over HTTP, whose other ports are other services.
	Port uint16
}

// isLocal reports whether the host is this machine or a bare address, which no forge on the internet goes by.
func (o origin) isLocal() bool {
	_, notAddress := netip.ParseAddr(strings.Trim(o.Host, "[]"))
	return notAddress == nil || strings.HasSuffix("."+o.Host, ".localhost")
}

func originOf(remote string) origin {
	o := origin{Host: remoteHost(remote)}
	if o.isLocal() && strings.HasPrefix(remote, "http") {
		o.Port = policy.PortOf(remote)
	}
	_, path := git.SplitURL(remote)
	// A pattern in the place of a name would lend the login to other repositories.
	if repo, err := policy.ParseRepo(strings.Trim(path, "/")); err == nil && o.Host != "" && plainRepo().MatchString(repo) && !strings.Contains(repo, "..") {
		o.Repo = repo
	}
	return o
}

var plainRepo = text.LazyRegexp(`^[\w.~/-]+$`)

// Hosts are those of git and of the forge's API.
func (o origin) Hosts() []string {
	if o.Host == "github.com" {
		return []string{o.Host, "api.github.com"}
	}
	return []string{o.Host}
}

// Readable adds the host that the forge redirects to for a file's content.
func (o origin) Readable() []string {
	if o.Host == "github.com" {
		return append(o.Hosts(), "raw.githubusercontent.com")
	}
	return o.Hosts()
}

// remoteHost returns the host of a git remote, or "" if the remote is a folder.
func remoteHost(remote string) string {
	name, _, hasColon := strings.Cut(remote, ":") // [user@]host:path
	name = name[strings.LastIndex(name, "@")+1:]
	if parsed, err := url.Parse(remote); err == nil && strings.Contains(remote, "://") {
		name = parsed.Hostname()
	} else if strings.Contains(remote, "://") {
		return ""
	}
	host, err := rawx.ParseHost(name)
	if !hasColon || err != nil || strings.ContainsAny(host.Name, "*{},") {
		return ""
	}
	return host.Name
}
