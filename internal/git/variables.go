package git

import (
	"os"
	"strings"
)

// plainVariables neither run code nor move the repository.
const plainVariables = `GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_AUTHOR_DATE GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL GIT_COMMITTER_DATE
	GIT_TERMINAL_PROMPT GIT_OPTIONAL_LOCKS GIT_MERGE_AUTOEDIT GIT_LFS_SKIP_SMUDGE GIT_CONFIG_NOSYSTEM GIT_CURL_VERBOSE GIT_FLUSH
	GIT_SHA GIT_COMMIT GIT_BRANCH GIT_TAG GIT_ROOT GIT_HASH GIT_REF GIT_VERSION GIT_STATUS`

// IsPlainVariable reports whether a GIT_ variable, given this value, runs no code and leads git to no other file.
func IsPlainVariable(name, value string) bool {
	switch {
	case strings.HasPrefix(name, "GIT_TRACE"):
		return among("0 1 2 true false", value)
	case name == "GIT_CONFIG_GLOBAL" || name == "GIT_CONFIG_SYSTEM":
		return value == os.DevNull
	default:
		return among(plainVariables, name)
	}
}
