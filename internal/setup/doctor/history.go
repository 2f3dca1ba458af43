package doctor

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/git"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

const mostSecretsNamed = 10

// examineHistory warns of refused files that were once committed, since `git log -p` shows them without naming them.
func (r *Report) examineHistory(p *policy.Policy) {
	// Where the project as a whole is closed, so is its history.
	if !git.FindsRepository(r.Project) || r.refuses(p, ".") {
		return
	}
	names, err := git.EverAdded(r.Project)
	if err != nil {
		r.add(Warn, "policy", "git's history was not searched for secrets: "+err.Error(), "")
		return
	}
	secrets := slices.DeleteFunc(names, func(name string) bool { return !r.refuses(p, name) })
	if more := len(secrets) - mostSecretsNamed; more > 0 {
		secrets = append(secrets[:mostSecretsNamed], fmt.Sprintf("and %d more", more))
	}
	if len(secrets) > 0 {
		r.add(Warn, "agent:"+p.Agent(), "files that it may not read are readable through git's history: "+strings.Join(secrets, ", "),
			"replace those secrets, or remove them from the history")
	}
}

func (r *Report) refuses(p *policy.Policy, name string) bool {
	need := policy.Access(rawx.Read, rawx.Resource{Kind: rawx.Path, Name: filepath.Join(r.Project, name)})
	return p.Objects(need, policy.Circumstances{})
}
