package git

import "strings"

// wildmatch matches a pattern of an includeIf as git does: byte by byte, and with only "**" crossing a slash.
// Glob libraries differ from it on braces, classes, empty components and a final "/**".
func wildmatch(pattern, name string, foldCase bool) bool {
	// reached[i] is set if the pattern so far matches name[:i].
	reached := make([]bool, len(name)+1)
	reached[0] = true
	for at := 0; at < len(pattern); {
		if pattern[at] == '*' {
			at = matchStars(pattern, at, name, reached)
			continue
		}
		set, size := byteSet(pattern[at:], foldCase)
		if size == 0 {
			return false
		}
		for i := len(name); i > 0; i-- {
			reached[i] = reached[i-1] && set[lowerIf(foldCase, name[i-1])]
		}
		reached[0], at = false, at+size
	}
	return reached[len(name)]
}

// matchStars advances reached over the run of stars at start, and returns where the pattern goes on.
func matchStars(pattern string, start int, name string, reached []bool) int {
	rest := strings.TrimLeft(pattern[start:], "*")
	end := len(pattern) - len(rest)
	isDouble := end-start > 1 && (start == 0 || pattern[start-1] == '/')
	if isDouble && strings.HasPrefix(rest, "/") {
		// Any number of whole components.
		started := false
		for i := range len(name) {
			started = started || reached[i]
			reached[i+1] = reached[i+1] || started && name[i] == '/'
		}
		return end + 1
	}
	crosses := isDouble && (rest == "" || strings.HasPrefix(rest, `\/`))
	for i := range len(name) {
		reached[i+1] = reached[i+1] || reached[i] && (crosses || name[i] != '/')
	}
	return end
}

// byteSet returns the bytes that the first element of a pattern matches, and its size, which is 0 if it is malformed.
func byteSet(pattern string, foldCase bool) (set [256]bool, size int) {
	switch {
	case pattern == `\`:
		return set, 0
	case pattern[0] == '\\':
		set[pattern[1]] = true
		return set, 2
	case pattern[0] == '?':
		return complement(set), 1
	case pattern[0] == '[':
		return bracketSet(pattern, foldCase)
	default:
		set[lowerIf(foldCase, pattern[0])] = true
		return set, 1
	}
}

func bracketSet(pattern string, foldCase bool) (set [256]bool, size int) {
	addRange := func(low, high byte) {
		for c := int(low); c <= int(high); c++ {
			set[lowerIf(foldCase, byte(c))] = true
		}
	}
	at := 1
	negated := strings.HasPrefix(pattern, "[!") || strings.HasPrefix(pattern, "[^")
	if negated {
		at++
	}
	// low is the last member, if a range may start with it.
	for first, low := at, byte(0); at < len(pattern); at++ {
		rest := pattern[at:]
		element, _, _ := strings.Cut(rest, "]")
		switch {
		case rest[0] == ']' && at > first:
			if set['/'] = false; negated {
				set = complement(set)
			}
			return set, at + 1
		case len(element) > 2 && strings.HasPrefix(element, "[:") && strings.HasSuffix(element, ":"):
			bounds := classBounds(element[2 : len(element)-1])
			if bounds == "" {
				return set, 0
			}
			for ; bounds != ""; bounds = bounds[2:] {
				addRange(bounds[0], bounds[1])
			}
			at, low = at+len(element), 0
		case low != 0 && len(rest) > 2 && rest[0] == '-' && rest[1] != ']':
			if at++; rest[1] == '\\' {
				at++
			}
			addRange(low, pattern[at])
			low = 0
		default:
			if rest[0] == '\\' && len(rest) > 1 {
				at++
			}
			// Git does not fold the case of a single member.
			low = pattern[at]
			set[low] = true
		}
	}
	return set, 0
}

// classBounds returns the first and last byte of each range in a POSIX class.
func classBounds(class string) string {
	return map[string]string{
		"alnum": "09AZaz", "alpha": "AZaz", "blank": "\t\t  ", "cntrl": "\x00\x1f\x7f\x7f", "digit": "09", "graph": "!~",
		"lower": "az", "print": " ~", "punct": "!/:@[`{~", "space": "\t\n\r\r  ", "upper": "AZ", "xdigit": "09AFaf",
	}[class]
}

// complement never holds a slash.
func complement(set [256]bool) [256]bool {
	for c := range set {
		set[c] = !set[c] && c != '/'
	}
	return set
}

func lowerIf(foldCase bool, c byte) byte {
	if foldCase && isLetter(c) {
		return c | 0x20
	}
	return c
}
