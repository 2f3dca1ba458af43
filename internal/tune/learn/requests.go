package learn

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/text"
	"example.com/remit/rawx"
)

// service is where like requests to a host are gathered. Its tally counts their routes or branches, or else "".
type service struct {
	reason     Reason
	capability rawx.Capabilities
	host       string
	port       uint16
	repo       string
	key        narrowedBy
}

// narrowedBy is the key of a grant that a service's tally goes under.
type narrowedBy int

const (
	byNothing narrowedBy = iota
	byRoutes
	byBranches
)

// Narrowing is what a grant on hosts is kept to.
type Narrowing struct {
	Port     uint16   `json:"port,omitempty"`
	Repo     string   `json:"repo,omitempty"`
	Routes   []string `json:"routes,omitempty"`
	Branches []string `json:"branches,omitempty"`
	Login    bool     `json:"login,omitempty"`
}

// addRequest learns a need on a host, kept to all that is known of its port, repository, branch and route.
func (l *Learner) addRequest(required rawx.Capabilities, need policy.AccessNeed, by call) (worst outcome) {
	for capability := range required.Each() {
		where, name, isNamed := placeRequest(capability, need)
		switch {
		case capability == rawx.Execute:
			where.reason = Execute
		case l.isCarvedOut(capability, need.Resource):
			where.reason = CarvedOut
		case need.Login:
			where.reason = Login
		}
		if !isNamed || !isLiteral(need.Resource) || l.services[where] == nil && len(l.services) == mostNames {
			return refused
		}
		if l.services[where] == nil {
			l.services[where] = tally{}
		}
		result := granted
		if where.reason != "" {
			result = setApart
		}
		worst = max(worst, result.ifRecorded(l.services[where].add(name, by)))
	}
	return worst
}

// placeRequest returns a request's service, its name there, and whether a policy file can say just that.
func placeRequest(capability rawx.Capabilities, need policy.AccessNeed) (where service, name string, isNamed bool) {
	where, request := service{capability: capability, host: need.Resource.Name, port: need.Port}, need.Request
	switch {
	case request.HasRepo():
		repo, err := policy.ParseRepo(request.Repo)
		where.repo, isNamed = repo, err == nil && repo == request.Repo && isPlain(repo) && text.EscapeGlob(repo) == repo
		switch {
		case capability == rawx.Read:
			return where, "", isNamed
		case request.Branch == policy.AnyBranch:
			where.reason = Unplaced
			return where, "", isNamed
		}
		where.key, name = byBranches, cmp.Or(request.Branch, policy.NoBranch)
		branch, err := policy.ParseBranch(name)
		return where, name, isNamed && err == nil && branch == name && isPlain(name) && !strings.Contains(name, "*")
	case request.Route != "":
		where.key, name = byRoutes, text.EscapeGlob(request.Route)
		// A page stands for its folder, as a file does.
		if last := strings.LastIndexByte(name, '/'); capability == rawx.Read && last > 0 {
			name = name[:last] + "/**"
		}
		_, err := policy.ParseRoute(name)
		return where, name, err == nil && isPlain(name)
	case request != policy.Request{} || capability == rawx.Write:
		where.reason = Unplaced
	}
	return where, "", true
}

// requests returns a grant for each service that is granted, and a question for each that is set apart.
func (l *Learner) requests() (grants []Grant, questions []Question) {
	for _, where := range slices.SortedFunc(maps.Keys(l.services), func(a, b service) int {
		return cmp.Or(cmp.Compare(a.host, b.host), cmp.Compare(a.capability, b.capability), cmp.Compare(a.port, b.port),
			cmp.Compare(a.repo, b.repo), cmp.Compare(a.key, b.key), cmp.Compare(a.reason, b.reason))
	}) {
		rules := l.services[where].rules()
		host, narrowing := Rule{Name: where.host, Example: rules[0].Example}, Narrowing{Port: where.port, Repo: where.repo, Login: where.reason == Login}
		var names []string
		for _, rule := range rules {
			host.Calls, names = host.Calls+rule.Calls, append(names, rule.Name)
		}
		switch slices.Sort(names); where.key {
		case byRoutes:
			narrowing.Routes = slices.DeleteFunc(slices.Clone(names), func(route string) bool { return isBelowAnother(route, l.services[where]) })
		case byBranches:
			narrowing.Branches = names
		case byNothing:
		}
		if where.reason != "" {
			questions = append(questions, Question{Reason: where.reason, Kind: rawx.Host, Capabilities: where.capability, Narrowing: narrowing, Rule: host})
		} else {
			grants = append(grants, Grant{Capability: where.capability, Narrowing: narrowing, Allow: map[rawx.Kind][]Rule{rawx.Host: {host}}})
		}
	}
	return grants, questions
}

// isBelowAnother reports whether a tally has a folder, written "/folder/**", that holds a pattern.
func isBelowAnother(pattern string, all tally) bool {
	for i, character := range pattern {
		if folder := pattern[:i] + "/**"; character == '/' && folder != pattern && all[folder] != nil {
			return true
		}
	}
	return false
}
