package git

import (
	"cmp"
	"iter"
	"path"
	"strings"
)

// maxIncludeDepth is git's own limit.
const maxIncludeDepth = 10

// Setting is one line of a config file. In Key, all but the subsection is in lower case.
type Setting struct{ Key, Value string }

// Config holds settings in the order in which git reads them.
type Config []Setting

// Config reads the user's settings and then the repository's, if r is not the
// zero Repo. Conditional includes are all taken to apply.
func (r Repo) Config(home, xdgConfigHome string) Config {
	files := []string{path.Join(cmp.Or(xdgConfigHome, home+"/.config"), "git/config"), home + "/.gitconfig"}
	if r.GitDir != "" {
		files = append(files, r.CommonDir+"/config", r.GitDir+"/config.worktree")
	}
	var config Config
	for _, file := range files {
		config.read(file, home, 0)
	}
	return config
}

// All returns every value of a key.
func (c Config) All(key string) []string {
	var values []string
	for _, setting := range c {
		if setting.Key == key {
			values = append(values, setting.Value)
		}
	}
	return values
}

// Get returns the last value of a key, or "".
func (c Config) Get(key string) string {
	if values := c.All(key); len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

// Rewrite applies the longest matching url.BASE.insteadOf to a URL. Variable is
// "insteadof" or "pushinsteadof".
func (c Config) Rewrite(url, variable string) (string, bool) {
	rewritten, longest := url, -1
	for _, setting := range c {
		base, isURL := strings.CutPrefix(setting.Key, "url.")
		base, isRule := strings.CutSuffix(base, "."+variable)
		if rest, matches := strings.CutPrefix(url, setting.Value); isURL && isRule && matches && len(setting.Value) > longest {
			rewritten, longest = base+rest, len(setting.Value)
		}
	}
	return rewritten, longest >= 0
}

func (c *Config) read(file, home string, depth int) {
	section := ""
	for line := range strings.Lines(strings.ReplaceAll(ReadFile(file), "\\\n", "")) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "[") {
			section, line = parseHeader(line)
		}
		if line == "" || line[0] == '#' || line[0] == ';' {
			continue
		}
		name, value, _ := strings.Cut(line, "=")
		setting := Setting{section + "." + strings.ToLower(strings.TrimSpace(name)), parseValue(value)}
		*c = append(*c, setting)
		if included, includes := setting.Includes(file, home); includes && depth < maxIncludeDepth {
			c.read(included, home, depth+1)
		}
	}
}

// Includes returns the file that a setting in a config file includes, on whatever condition.
func (s Setting) Includes(file, home string) (string, bool) {
	if !strings.HasPrefix(s.Key, "include") || !strings.HasSuffix(s.Key, ".path") {
		return "", false
	}
	if rest, inHome := strings.CutPrefix(s.Value, "~/"); inHome {
		return path.Join(home, rest), true
	}
	return join(path.Dir(file), s.Value), true
}

// parseHeader reads `[section]` or `[section "subsection"]`, and returns what follows it too.
func parseHeader(line string) (section, rest string) {
	header, rest, _ := strings.Cut(line[1:], "]")
	name, _, hasSubsection := strings.Cut(header, `"`)
	section = strings.ToLower(strings.TrimSpace(name))
	if hasSubsection {
		var subsection string
		subsection, rest, _ = strings.Cut(line[len(name)+2:], `"]`)
		section += "." + subsection
	}
	return section, strings.TrimSpace(rest)
}

func parseValue(text string) string {
	var value strings.Builder
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case c == '\\' && i+1 < len(text):
			i++
			value.WriteByte(text[i])
		case !quoted && (c == '#' || c == ';'):
			i = len(text)
		default:
			value.WriteByte(c)
		}
	}
	return strings.TrimSpace(value.String())
}

// ListedSettings reads the output of `git config --list --show-origin --null`.
func ListedSettings(listing string) iter.Seq2[string, Setting] {
	return func(yield func(origin string, setting Setting) bool) {
		for fields := strings.Split(listing, "\x00"); len(fields) > 2; fields = fields[2:] {
			key, value, _ := strings.Cut(fields[1], "\n")
			if !yield(fields[0], Setting{Key: key, Value: value}) {
				return
			}
		}
	}
}
