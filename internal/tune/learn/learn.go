// Package learn proposes a small policy that permits the calls that an agent has made. It applies nothing.
package learn

import (
	"os"
	"path/filepath"
	"strings"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/text"
	"example.com/remit/internal/tune/replay"
	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

// Reason is why a need is set apart for a person to decide.
type Reason string

// The reasons. A need with none is granted.
const (
	Execute Reason = "execute"
	Secret  Reason = "secret"
	Outside Reason = "outside"
	// WholeProject is a write that could reach any file of the project.
	WholeProject Reason = "whole project"
	// CarvedOut is for what a deny of the present policy names.
	CarvedOut Reason = "carved-out"
	// Login is for a request that is to carry the person's login.
	Login Reason = "login"
	// Unplaced is for a request to a forge whose repository or branch is not known.
	Unplaced Reason = "unplaced"
)

// Learner gathers calls in memory that does not grow with their number.
type Learner struct {
	policy *policy.Policy
	// current is the agent's own part of it.
	current policy.Definition
	home    string
	secrets []string
	// screen shows which calls no grant could permit, and which secrets a recursive call reaches.
	screen *replay.Replayer
	// kept are the grants that the proposal keeps. The log does not show what programs do with
	// one that is for the sandbox, and a learnt one would not be narrowed, or lend a login, as the person chose.
	kept []policy.Grant

	counts    Counts
	relations map[string]tally
	names     map[shelf]tally
	trees     map[shelf]*folder
	services  map[service]tally
	// workplaces are the project's folders in which git or the project's code ran, and repositories those that git changed.
	workplaces, repositories tally
	usedGrants               map[string]bool
}

// Counts says what became of the calls.
type Counts struct {
	Calls int `json:"calls"`
	// SetApart counts those that need something left for a person to decide.
	SetApart int `json:"setApart"`
	// Refused counts those that no proposal could permit, as under `never`, or that no rule can name.
	Refused int `json:"refused"`
}

// shelf is where like needs are gathered.
type shelf struct {
	reason       Reason
	kind         rawx.Kind
	capabilities rawx.Capabilities
}

// New returns a learner for an agent that has this policy now. One that has no project yet is taken to work in root.
func New(p *policy.Policy, root, home string) *Learner {
	current := p.Definition()
	if current.Projects = p.Projects(); len(current.Projects) == 0 {
		current.Projects = []string{root}
	}
	l := &Learner{
		policy: p, current: current, home: home, secrets: secretsAnywhere(current.Projects, home),
		relations: map[string]tally{}, names: map[shelf]tally{}, trees: map[shelf]*folder{}, usedGrants: map[string]bool{},
		services: map[service]tally{}, workplaces: tally{}, repositories: tally{},
	}
	for _, grant := range current.Grants {
		if isKept(grant) {
			l.kept = append(l.kept, grant)
		}
	}
	l.screen = replay.NewScreen(p, l.secrets, func(need policy.AccessNeed, file rawx.Resource) bool {
		return l.standsOut(need.Capabilities, need, file)
	})
	return l
}

func isKept(grant policy.Grant) bool {
	return (grant.When != "" || grant.IsNarrowed() || grant.Login) && grant.Expires.IsZero()
}

// Projects returns the folder that the proposal is for, and its worktrees.
func (l *Learner) Projects() []string { return l.current.Projects }

// outcome is what the proposal does for a call or need. The greater one prevails.
type outcome int

const (
	granted outcome = iota
	setApart
	refused
)

// ifRecorded is refused for a need that was not written down, since no rule will then name it.
func (o outcome) ifRecorded(isRecorded bool) outcome {
	if !isRecorded {
		return refused
	}
	return o
}

// Add learns from a call. It reports whether the proposal will permit it with nothing left to a person.
func (l *Learner) Add(entry *audit.Entry) bool {
	l.counts.Calls++
	by := call{Entry: entry, number: l.counts.Calls}
	for _, id := range entry.Grants {
		l.usedGrants[id] = true
	}
	ruling := l.screen.Decide(entry)
	if len(ruling.Objections) > 0 && ruling.Objections[0].Ground.IsFinal() {
		l.counts.Refused++
		return false
	}
	by.runsGit = policy.Has(ruling.Needs, func(need policy.CommandNeed) bool { return need.Program == "git" })
	// The sandbox logs what a program does, and the others what a call says.
	worst, circumstances := granted, policy.Circumstances{Confinement: ruling.Confinement, JudgesText: entry.Point != audit.Sandbox}
	for _, need := range ruling.Needs {
		switch need := need.(type) {
		case policy.RelationNeed:
			worst = max(worst, l.addRelation(policy.NarrowestRelation(need.AnyOf), by))
		case policy.AccessNeed:
			if !need.Suspected && !need.Incidental && !need.Pushed && need.Resource.Kind != rawx.Blank {
				worst = max(worst, l.addAccess(need, circumstances, by))
			}
		}
	}
	switch worst {
	case setApart:
		l.counts.SetApart++
	case refused:
		l.counts.Refused++
	}
	return worst == granted
}

func (l *Learner) addRelation(p rebac.Permission, by call) outcome {
	key, id := keyOf(p), p.Object.ID
	if key == "" {
		return refused
	}
	if p.Object.Type == rebac.Executable {
		id = text.ShortPath(id, l.current.Projects[:1], "")
	}
	// What an agent names must not turn into a wildcard, nor into a file that does not load.
	if l.relations[key][id] == nil && !isWritable(key, id) {
		return refused
	}
	if l.relations[key] == nil {
		l.relations[key] = tally{}
	}
	return granted.ifRecorded(l.relations[key].add(id, by))
}

// keyOf returns the key under which a policy file lists a permission, or "" if it is not learnt.
func keyOf(p rebac.Permission) string {
	switch id := p.Object.ID; p {
	case rebac.Use.On(rebac.Tool, id):
		return "tools"
	case rebac.Execute.On(rebac.Executable, id):
		return "executables"
	case rebac.Execute.On(rebac.Group, id):
		return "groups"
	case rebac.Access.On(rebac.Session, id):
		return "allowedSessions"
	default:
		return ""
	}
}

// addAccess also learns, of a recursive need, each file that its folder's rule would not permit.
func (l *Learner) addAccess(need policy.AccessNeed, circumstances policy.Circumstances, by call) outcome {
	required := policy.Lacking(l.kept, need, circumstances)
	if need.Resource.Kind == rawx.Host {
		return l.addRequest(required, need, by)
	}
	if need.IsOnPath() && (need.RunsCode() || by.runsGit) {
		l.addWorkplace(need, by)
	}
	worst := l.addResource(required, need.Resource, need.Tree != nil, by)
	if need.Tree != nil {
		for _, file := range need.Tree.Found {
			if l.standsOut(required, need, file) {
				worst = max(worst, l.addResource(required, file, false, by))
			}
		}
	}
	return worst
}

// addWorkplace notes a folder of the project whose files a call's programs use in ways that its needs do not list.
func (l *Learner) addWorkplace(need policy.AccessNeed, by call) {
	name, project := need.Resource.Name, l.projectOf(need.Resource.Name)
	if project == "" || need.Tree != nil || !isFolder(name) || !isPlain(name) || l.isSecret(need.Resource) {
		return
	}
	l.workplaces.add("."+text.EscapeGlob(strings.TrimPrefix(name, project))+"/**", by)
	if by.runsGit && need.Capabilities.Contains(rawx.Write) {
		l.repositories.add("./.git/**", by)
	}
}

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}

// isPlain reports whether a policy file can hold a logged name. It drops the blanks around a value, which would make that another name.
func isPlain(name string) bool {
	return !audit.IsMasked(name) && strings.TrimSpace(text.Printable(name)) == name
}

// standsOut reports whether a rule for the folder of a recursive need would not permit a file that it reaches.
func (l *Learner) standsOut(required rawx.Capabilities, need policy.AccessNeed, file rawx.Resource) bool {
	return l.isSecret(file) || l.isCarvedOut(required, file) || !fspath.Within(need.Resource.Name, file.Name)
}

func (l *Learner) isSecret(file rawx.Resource) bool {
	return covers(l.secrets, file)
}

func (l *Learner) addResource(required rawx.Capabilities, resource rawx.Resource, isRecursive bool, by call) (worst outcome) {
	if !isPlain(resource.Name) {
		return refused
	}
	for capability := range required.Each() {
		where, result := shelf{kind: resource.Kind, capabilities: capability}, granted
		if capability == rawx.Execute {
			where.reason, result = Execute, setApart
		} else if l.isCarvedOut(capability, resource) {
			where.reason, result = CarvedOut, setApart
		}
		if resource.Kind == rawx.Path {
			result = max(result, l.addPath(where, resource, isRecursive, by))
		} else {
			result = result.ifRecorded(isLiteral(resource) && l.tally(where).add(resource.Name, by))
		}
		worst = max(worst, result)
	}
	return worst
}

// isLiteral reports whether a host's or endpoint's name is a pattern of just itself.
func isLiteral(resource rawx.Resource) bool {
	_, err := rawx.ParsePattern(resource.Kind, resource.Name)
	return err == nil && isPlain(resource.Name) && !strings.Contains(resource.Name, "*")
}

func (l *Learner) addPath(where shelf, file rawx.Resource, isRecursive bool, by call) outcome {
	name, result := file.Name, granted
	switch project := l.projectOf(name); {
	case l.isSecret(file), where.reason == CarvedOut:
		name = text.EscapeGlob(name)
		if isRecursive {
			name += "/**"
		}
		if l.isSecret(file) {
			where.reason = Secret
		}
		return setApart.ifRecorded(l.tally(where).add(l.shorten(name), by))
	case name == project && isRecursive && where.capabilities == rawx.Write:
		// The log does not say which files it changed, and one `gofmt -w .` must not open them all.
		where.reason = WholeProject
		return setApart.ifRecorded(l.tally(where).add("./**", by))
	case project == "":
		where.reason, result = Outside, setApart
	default:
		name = strings.TrimPrefix(name, project)
	}
	if l.trees[where] == nil {
		l.trees[where] = &folder{path: "/"}
	}
	return result.ifRecorded(l.trees[where].add(l.terrain(where), name, reachOf(file.Name, isRecursive), by))
}

// projectOf returns the innermost work tree that holds a path, if any does.
func (l *Learner) projectOf(name string) (innermost string) {
	for _, project := range l.current.Projects {
		if len(project) > len(innermost) && fspath.Within(project, name) {
			innermost = project
		}
	}
	return innermost
}

func (l *Learner) terrain(where shelf) terrain {
	if where.reason != Outside {
		return terrain{isProject: true, keepsTop: where.capabilities != rawx.Read}
	}
	return terrain{landmarks: []string{l.home, filepath.Dir(l.current.Projects[0]), "/home", "/Users"}}
}

func (l *Learner) tally(where shelf) tally {
	if l.names[where] == nil {
		l.names[where] = tally{}
	}
	return l.names[where]
}

func (l *Learner) shorten(pattern string) string {
	return text.ShortPath(pattern, l.current.Projects, l.home)
}
