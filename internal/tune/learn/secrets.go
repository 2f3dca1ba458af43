package learn

import (
	"path"

	"example.com/remit/internal/client"
	"example.com/remit/internal/text"
)

// secretsInAProject are carved out of every folder that is proposed.
func secretsInAProject() []string {
	return []string{"./**/.env", "./**/.env.{local,*.local,dev*,prod*,stag*,test}", "./**/*.{pem,key,p12,pfx,nk,creds}", "./secrets/**"}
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
		".cargo/credentials*",
	} {
		patterns = append(patterns, path.Join(text.EscapeGlob(home), pattern))
	}
	for _, pattern := range client.Credentials() {
		patterns = append(patterns, path.Join(text.EscapeGlob(home), pattern[len("~/"):]))
	}
	return patterns
}
