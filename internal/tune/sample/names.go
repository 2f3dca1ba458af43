package sample

import (
	"slices"
	"strconv"
	"strings"

	"example.com/remit/rawx"
)

// Name returns a name that a pattern matches, and that as few of the others as
// possible do. A pattern is a name with an optional trailing "*".
func Name(pattern string, sortedOthers []string) string {
	prefix, isWild := strings.CutSuffix(pattern, "*")
	if !isWild {
		return pattern
	}
	for filler := rune(Filler[0]); ; filler++ {
		if filler == 'z'+1 {
			filler = 'à'
		}
		name := prefix + string(filler)
		if i, _ := slices.BinarySearch(sortedOthers, name); i == len(sortedOthers) || !strings.HasPrefix(sortedOthers[i], name) {
			return name
		}
	}
}

// Resource is Name for the patterns of hosts or endpoints.
func Resource(kind rawx.Kind, pattern string, sortedOthers []string) rawx.Resource {
	suffix, isWild := strings.CutPrefix(pattern, "*")
	if kind == rawx.Endpoint || !isWild {
		return rawx.Resource{Kind: kind, Name: Name(pattern, sortedOthers)}
	}
	label := Filler
	for n := 2; ; n++ {
		host := rawx.Resource{Kind: kind, Name: label + suffix}
		if suffix == "" {
			host.Name = "example." + label
		}
		_, isNamed := slices.BinarySearch(sortedOthers, host.Name)
		_, isCovered := slices.BinarySearch(sortedOthers, "*."+label)
		if !isNamed && (suffix != "" || !isCovered) {
			return host
		}
		label = Filler + strconv.Itoa(n)
	}
}
