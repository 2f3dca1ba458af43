package logins

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"strings"

	"example.com/remit/internal/git"
)

// Found is a login, without its secret.
type Found struct {
	Host string
	// Source is where it is kept, or "" if a remote has none.
	Source string
}

// Survey returns the logins for the project's remotes, for gh and for the person's registries.
func (p Person) Survey(ctx context.Context) (found []Found) {
	add := func(host, source string) {
		if !slices.Contains(found, Found{host, source}) {
			found = append(found, Found{host, source})
		}
	}
	if repo := p.repo(); repo.GitDir != "" {
		for _, remote := range repo.Remotes(p.Getenv) {
			origin, path := git.SplitURL(remote)
			switch address, err := url.Parse(origin + "/" + path); {
			case origin == "" || err != nil || address.Hostname() == "":
			case strings.HasPrefix(address.Scheme, "http"):
				add(address.Hostname(), p.Logins(ctx, address, true)(address.Path).Source)
			case address.Scheme != "git":
				add(address.Hostname(), "your own ssh")
			}
		}
	}
	for _, host := range p.GHHosts() {
		add(host, p.fromGH(ctx, &url.URL{Scheme: "https", Host: host}).Source)
	}
	registries := p.Registries()
	for _, registry := range slices.Sorted(maps.Keys(registries)) {
		if address, err := url.Parse(registry); err == nil {
			add(address.Hostname(), registries[registry].Source)
		}
	}
	return found
}
