package doctor

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/setup/project"
	"example.com/remit/rawx"
)

const mostSecretsNamed = 10

// examineHistory warns of refused files that were once committed, since `git log -p` shows them without naming them.
func (r *Report) examineHistory(p *policy.Policy) {
	// Where the project as a whole is closed, so is its history.
	if _, err := project.Git(r.Project, "rev-parse", "--git-dir"); err != nil || r.refuses(p, ".") {
		return
	}
	// With -c and --root, a file also counts that a merge or the first commit added.
	output, err := project.Git(r.Project, "log", "--all", "-c", "--root", "--relative", "--no-renames", "--no-show-signature",
		"--diff-filter=A", "--name-only", "--format=", "-z")
	if err != nil {
		r.add(Warn, "policy", "git's history was not searched for secrets: "+err.Error(), "")
		return
	}
	names := strings.Split(output, "\x00")
	slices.Sort(names)
	secrets := slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" || !r.refuses(p, name) })
	if more := len(secrets) - mostSecretsNamed; more > 0 {
		secrets = append(secrets[:mostSecretsNamed], fmt.Sprintf("and %d more", more))
	}
	if len(secrets) > 0 {
		r.add(Warn, "agent:"+p.Agent, "files that it may not read are readable through git's history: "+strings.Join(secrets, ", "),
			"replace those secrets, or remove them from the history")
	}
}

func (r *Report) refuses(p *policy.Policy, name string) bool {
	need := policy.Access(rawx.Read, rawx.Resource{Kind: rawx.Path, Name: filepath.Join(r.Project, name)})
	return len(policy.Decide(p, []policy.Need{need}, policy.Circumstances{}).Objections) > 0
}
