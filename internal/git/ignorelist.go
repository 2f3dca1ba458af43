package git

import (
	"path"
	"slices"
	"strings"
)

// IgnoreList is the rules of one file. It finds most of them by a key, so a huge file does not cost each path a look at every line.
type IgnoreList struct {
	rules []IgnoreRule
	// keyed holds positions in rules: by the name that ends the rule, by "*.EXT", or by "FOLDER/". The rest are under "".
	keyed map[string][]int
}

// Add appends a rule, which overrides those before it.
func (l *IgnoreList) Add(rule IgnoreRule) {
	if l.keyed == nil {
		l.keyed = map[string][]int{}
	}
	key := rule.key()
	l.keyed[key], l.rules = append(l.keyed[key], len(l.rules)), append(l.rules, rule)
}

func (r IgnoreRule) key() string {
	isLiteral := func(part string) bool { return !strings.ContainsAny(part, `*?[]{}\`) }
	last, folder := r.glob[strings.LastIndexByte(r.glob, '/')+1:], r.glob[:strings.IndexByte(r.glob, '/')+1]
	switch {
	case strings.ContainsAny(r.glob, "{["): // A slash or a dot may lie inside.
		return ""
	case isLiteral(last):
		return last
	case path.Ext(last) != "" && isLiteral(path.Ext(last)):
		return "*" + path.Ext(last)
	case isLiteral(folder):
		return folder
	}
	return ""
}

// LastMatch returns the rule that decides on a path.
func (l *IgnoreList) LastMatch(name string, isDir bool) (IgnoreRule, bool) {
	base, last := path.Base(name), -1
	top, _, _ := strings.Cut(name, "/")
	for _, key := range [...]string{base, "*" + path.Ext(base), top + "/", ""} {
		for _, position := range slices.Backward(l.keyed[key]) {
			if position < last {
				break
			}
			if l.rules[position].matches(name, isDir) {
				last = position
				break
			}
		}
	}
	if last < 0 {
		return IgnoreRule{}, false
	}
	return l.rules[last], true
}

// IsEmpty reports whether the list has no rule.
func (l *IgnoreList) IsEmpty() bool { return len(l.rules) == 0 }

// Cost returns the most rules that share a key, which is about how many a path is held against.
func (l *IgnoreList) Cost() (most int) {
	for _, positions := range l.keyed {
		most = max(most, len(positions))
	}
	return most
}
