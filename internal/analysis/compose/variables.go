package compose

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/git"
	"example.com/remit/internal/text"
)

// reference is the inside of ${NAME} or ${NAME:-DEFAULT}, or of a form that stops compose if the variable is not set.
var reference = text.LazyRegexp(`\A(\w+)(?::-([^$]*)|:?\?[^$]*)?\z`)

// readVariables reads the files that were named, or else the project's .env.
func (r *reader) readVariables(named []string, folder string) {
	if list := r.Getenv("COMPOSE_ENV_FILES"); named == nil && list != "" {
		named = strings.Split(list, ",")
	}
	if named == nil {
		named = []string{filepath.Join(folder, ".env")}
		if folder != r.Dir {
			r.otherVariables = git.ReadFile(filepath.Join(r.Dir, ".env"))
		}
	}
	for _, file := range r.absolute(named) {
		if content := git.ReadFile(file); content != "" {
			r.touch(file, effects.Read)
			r.variables += content + "\n"
		}
	}
}

// text returns a node with its variables filled in. One whose value is not certain takes execute.
func (r *reader) text(node any) string {
	if node == nil {
		return ""
	}
	written := fmt.Sprint(node)
	return os.Expand(written, func(inside string) string {
		if parts := reference().FindStringSubmatch(inside); parts != nil {
			if value, isCertain := r.variable(parts[1]); isCertain && value == "" {
				return parts[2]
			} else if isCertain {
				return value
			}
		}
		r.unknown(written, "a compose file has a path or a privilege whose value cannot be known")
		return ""
	})
}

// variable takes a value from a file only where a plain line is all that mentions the name.
func (r *reader) variable(name string) (value string, isCertain bool) {
	if value = r.Getenv(name); value != "" {
		return value, true
	}
	mention := regexp.MustCompile(`\b` + name + `\b`)
	mentions := len(mention.FindAllString(r.variables, 2))
	if r.isIncluded || mention.MatchString(r.otherVariables) {
		return "", false
	}
	plain := regexp.MustCompile(`\A(?:(?:\s*|#.*|\w+=[^"'\n]*|\w+="[^"\\\n]*"|\w+='[^'\\\n]*')\n)*?` + name + `=([\w./~-]*)\r?\n`).FindStringSubmatch(r.variables)
	if plain != nil && mentions == 1 {
		return plain[1], true
	}
	return "", mentions == 0
}
