package learn

import (
	"path"
	"slices"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/text"
	"example.com/remit/internal/witness"
	"example.com/remit/rawx"
)

// secretsInAProject are carved out of every folder that is proposed.
func secretsInAProject() []string {
	return []string{"./**/.env", "./**/.env.{local,*.local,dev*,prod*,stag*,test}", "./**/*.{pem,key,p12,pfx}", "./secrets/**"}
}

// secretsAnywhere returns the absolute patterns of the files that are never folded into a folder.
func secretsAnywhere(projects []string, home string) []string {
	patterns := []string{"/proc/**/environ", "/etc/{shadow,gshadow}"}
	for _, pattern := range secretsInAProject() {
		if path.Dir(pattern) == "**" {
			patterns = append(patterns, pattern[len("."):])
			continue
		}
		for _, project := range projects {
			patterns = append(patterns, path.Join(text.EscapeGlob(project), pattern))
		}
	}
	for _, pattern := range []string{
		".{ssh,gnupg,aws,azure,kube}/**", ".config/{gh,gcloud}/**", ".{netrc,git-credentials,npmrc,pypirc}", ".docker/config.json",
		".cargo/credentials*", ".claude/.credentials.json", ".codex/auth.json", ".gemini/oauth_creds.json",
	} {
		patterns = append(patterns, path.Join(text.EscapeGlob(home), pattern))
	}
	return patterns
}

// carveOuts returns the secrets that the rules could reach and that `never` does not already cover.
func carveOuts(rules []Rule, project string, never policy.Never) []string {
	var allowed []string
	for _, rule := range rules {
		allowed = append(allowed, path.Join(text.EscapeGlob(project), rule.Name))
	}
	return slices.DeleteFunc(secretsInAProject(), func(secret string) bool {
		secret = path.Join(text.EscapeGlob(project), secret)
		paths, err := witness.Paths([][]string{{secret}, allowed, never.Paths, never.Except}, func(p string) bool { return p == secret })
		return err == nil && !slices.ContainsFunc(paths, func(name string) bool {
			file := rawx.Resource{Kind: rawx.Path, Name: name}
			_, isCovered := never.Covers(file)
			return !isCovered && slices.ContainsFunc(allowed, file.Matches)
		})
	})
}
