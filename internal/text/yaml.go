package text

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// YAMLScalar quotes a string unless YAML is sure to read it as it stands.
func YAMLScalar(s string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("./~*_-", r)
	}
	if s == "" || strings.ContainsFunc(s, special) || strings.ContainsAny(s[:1], "*-0123456789") ||
		slices.Contains([]string{"~", "null", "true", "false"}, strings.ToLower(s)) {
		return strconv.Quote(s)
	}
	return s
}

// YAMLList writes the items on one line.
func YAMLList(items []string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = YAMLScalar(item)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
