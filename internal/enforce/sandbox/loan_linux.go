package sandbox

import (
	"net/url"
	"slices"
	"strings"

	"example.com/remit/internal/analysis/web"
	"example.com/remit/internal/enforce/egress"
	"example.com/remit/internal/git"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/logins"
	"example.com/remit/rawx"
)

// of returns the loan as the proxy asks about it.
func (l *loan) of(person logins.Person) egress.Loan {
	if l.Program == "gh" {
		return ghLoan(person.GHHosts())
	}
	return gitLoan{l, person.Getenv}
}

// gitLoan is good for git's own protocol at the remotes, so a hook gains nothing that git was not given.
type gitLoan struct {
	*loan
	getenv git.Getenv
}

func (l gitLoan) remotes() []string {
	urls := slices.Clone(l.Remotes)
	for _, folder := range l.Nesting {
		if repo, isFound := git.At(folder); isFound {
			nested, _ := repo.SubmoduleURLs(true, l.getenv) // Git says what is wrong there.
			urls = append(urls, nested...)
		}
	}
	return urls
}

func (l gitLoan) Covering(host rawx.Resource) rawx.Resource { return host }

func (l gitLoan) Lends(target egress.Target, request *policy.Request) bool {
	return slices.ContainsFunc(l.remotes(), func(remote string) bool {
		origin, path := git.SplitURL(remote)
		address, err := url.Parse(origin)
		if err != nil || origin == "" {
			return false
		}
		host, err := rawx.ParseHost(address.Hostname())
		// Git LFS takes the files of a remote over SSH from the same host over HTTPS.
		port := policy.PortOf(origin)
		if err != nil || host.Name != target.Host.Name || strings.HasPrefix(address.Scheme, "http") && port != target.Port {
			return false
		}
		return request == nil || request.HasRepo() && request.Repo == web.RepoAt(path) && (request.Route == "" || web.IsGitRoute(request.Route))
	})
}

// ghLoan holds the hosts to which gh is logged in. It is good for their APIs, and a git that gh starts has a loan of its own.
type ghLoan []string

func (l ghLoan) Covering(host rawx.Resource) rawx.Resource {
	host.Name = logins.ForgeOf(host.Name)
	return host
}

func (l ghLoan) Lends(target egress.Target, request *policy.Request) bool {
	host := logins.ForgeOf(target.Host.Name)
	return (slices.Contains(l, host) || slices.Contains(l, target.String())) && (request == nil || !web.IsGitRoute(request.Route))
}
