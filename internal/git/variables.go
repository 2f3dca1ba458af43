package git

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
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

// HeedsEmptyVariable reports whether git reads another config when a variable is empty than when it is not set.
func HeedsEmptyVariable(name string) bool {
	return name == "GIT_CONFIG_GLOBAL" || name == "GIT_CONFIG_SYSTEM"
}

// Getenv returns a variable of the environment that git runs in, or "" if it is not set.
type Getenv func(name string) string

// settingsInVariables returns the settings of GIT_CONFIG_COUNT, and then those that `git -c` hands on.
func settingsInVariables(getenv Getenv) (config Config, err error) {
	count, err := strconv.ParseUint(cmp.Or(getenv("GIT_CONFIG_COUNT"), "0"), 10, 31)
	if err != nil {
		return nil, fmt.Errorf("GIT_CONFIG_COUNT: %w", err)
	}
	for i := range count {
		key := getenv(fmt.Sprint("GIT_CONFIG_KEY_", i))
		if key == "" {
			return nil, fmt.Errorf("GIT_CONFIG_KEY_%d is not set", i)
		}
		config = append(config, Setting{Key: canonicalKey(key), Value: getenv(fmt.Sprint("GIT_CONFIG_VALUE_", i))})
	}
	for rest := getenv("GIT_CONFIG_PARAMETERS"); rest != ""; rest = strings.TrimLeft(rest, blanks+"\n") {
		var setting Setting
		var ok bool
		if setting, rest, ok = cutParameter(rest); !ok {
			return nil, errors.New("GIT_CONFIG_PARAMETERS is malformed")
		}
		config = append(config, setting)
	}
	return config, nil
}

// cutParameter reads 'key'='value', 'key'= or the older 'key=value'.
func cutParameter(text string) (setting Setting, rest string, ok bool) {
	key, rest, ok := cutQuoted(text)
	value, hasValue := "", false
	if after, isPair := strings.CutPrefix(rest, "="); !isPair {
		key, value, hasValue = strings.Cut(key, "=")
		key = strings.Trim(key, blanks+"\n")
	} else if rest, hasValue = after, strings.HasPrefix(after, "'"); hasValue {
		value, rest, ok = cutQuoted(after)
	}
	return Setting{Key: canonicalKey(key), Value: value, NoValue: !hasValue}, rest, ok
}

// cutQuoted reads a word in single quotes, in which git escapes ' and ! as a shell would.
func cutQuoted(text string) (word, rest string, ok bool) {
	for rest, ok = strings.CutPrefix(text, "'"); ok; rest = rest[3:] {
		var part string
		part, rest, ok = strings.Cut(rest, "'")
		word += part
		if !strings.HasPrefix(rest, `\''`) && !strings.HasPrefix(rest, `\!'`) {
			break
		}
		word += rest[1:2]
	}
	return word, rest, ok
}

func canonicalKey(key string) string {
	first, last := max(strings.IndexByte(key, '.'), 0), strings.LastIndexByte(key, '.')+1
	return strings.ToLower(key[:first]) + key[first:last] + strings.ToLower(key[last:])
}
