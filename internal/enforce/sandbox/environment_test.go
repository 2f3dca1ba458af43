package sandbox

import (
	"strings"
	"testing"

	"example.com/remit/internal/enforce/sandbox/plan"
	"example.com/remit/internal/policy"
)

func TestCredentialsStayOutUnlessNamed(t *testing.T) {
	p := policy.New(policy.Sources{Agent: policy.Definition{Rules: policy.Rules{Env: []string{"NPM_TOKEN", "STRIPE_*"}}}}, policy.Protection{})
	files := &plan.Plan{Mounts: []plan.Mount{{Path: "/", Kind: plan.Skeleton}}, Temp: plan.UsualTemp}
	for passes, variables := range map[bool]string{
		true: "PATH=/bin PWD=/app OLDPWD=/ GIT_AUTHOR_NAME=a TOKENIZERS_PARALLELISM=false KEYBOARD=us NPM_TOKEN=a STRIPE_KEY=a DATABASE_URL=postgres://db/app",
		false: "GITHUB_TOKEN=a ANTHROPIC_API_KEY=a AWS_SECRET_ACCESS_KEY=a AWS_ACCESS_KEY_ID=a PGPASSWORD=a MYSQL_PWD=a SSH_AUTH_SOCK=/a " +
			"npm_config__authToken=a SENTRY_DSN=a DATABASE_URL=postgres://app:hunter2@db/app NO_PROXY=localhost https_proxy=http://elsewhere",
	} {
		for variable := range strings.FieldsSeq(variables) {
			name, value, _ := strings.Cut(variable, "=")
			if got := lookUp(environment([]string{variable}, p, files, networkSettings{}), name); (got == value) != passes {
				t.Errorf("%s became %q", variable, got)
			}
		}
	}
}
