package sample

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
)

// Filler is the name that stands for any that no pattern singles out.
const Filler = "x"

var errTooIntricate = errors.New("the path patterns combine in too many ways")

// Paths returns a path for each combination of the lists that a path can
// match, among the paths that a sought pattern matches. The patterns are
// absolute globs. With an error the result may lack some.
func Paths(lists [][]string, sought func(pattern string) bool) ([]string, error) {
	type parsed struct {
		*pattern
		globs []string
	}
	var all []parsed
	var doubts []error
	globs, seenLists := map[string]bool{}, map[string]bool{}
	for group, list := range lists {
		key := strings.Join(list, "\x00")
		if seenLists[key] {
			continue
		}
		seenLists[key] = true
		for _, text := range list {
			p := &pattern{id: len(all), group: group, sought: sought(text)}
			spelt, err := spellOut(text)
			if err != nil {
				doubts = append(doubts, fmt.Errorf("the pattern %s is beyond comparison: %w", text, err))
			}
			for _, names := range spelt {
				all = append(all, parsed{p, names})
				for _, glob := range names {
					globs[glob] = true
				}
			}
		}
	}
	delete(globs, "**")
	names, matching, complete := namesFor(slices.Sorted(maps.Keys(globs)))
	if !complete {
		return nil, errTooIntricate
	}
	var m machine
	for _, p := range all {
		steps := make([]step, len(p.globs))
		for i, glob := range p.globs {
			if glob == "**" {
				steps[i].kind = takeAny
			} else {
				steps[i].symbols = matching[glob]
			}
		}
		m.add(p.pattern, steps)
	}
	classes, complete := m.classes(len(names))
	if !complete {
		doubts = append(doubts, errTooIntricate)
	}
	paths := make([]string, len(classes))
	for i, class := range classes {
		words := make([]string, len(class.word))
		for j, symbol := range class.word {
			words[j] = names[symbol]
		}
		paths[i] = "/" + strings.Join(words, "/")
	}
	return paths, errors.Join(doubts...)
}

// spellOut returns, for each alternative of a pattern's braces, the glob of each name.
func spellOut(pattern string) (spelt [][]string, err error) {
	globs, err := alternatives(pattern)
	for _, glob := range globs {
		names, err := segments(glob)
		if err != nil {
			return nil, err
		}
		spelt = append(spelt, names)
	}
	return spelt, err
}

// namesFor returns a file name for each combination of the globs that a name
// can match, and for each glob the positions of the names that match it.
func namesFor(globs []string) (names []string, matching map[string][]int, complete bool) {
	// The first of these makes every name sought. The others keep what is no name out of every class.
	globs = slices.Concat([]string{"?*", ".", ".."}, globs)
	alphabet := alphabetOf(globs)
	taken := map[string][]int{}
	var m machine
	for id, glob := range globs {
		var steps []step
		for _, token := range tokens(glob) {
			if token == "*" {
				steps = append(steps, step{kind: takeAny})
				continue
			}
			if _, isKnown := taken[token]; !isKnown {
				for symbol, character := range alphabet {
					if doublestar.MatchUnvalidated(token, string(character)) {
						taken[token] = append(taken[token], symbol)
					}
				}
			}
			steps = append(steps, step{symbols: taken[token]})
		}
		m.add(&pattern{id: id, group: id, sought: true}, steps)
	}
	classes, complete := m.classes(len(alphabet))
	matching = map[string][]int{}
	for _, class := range classes {
		name := make([]rune, len(class.word))
		for i, symbol := range class.word {
			name[i] = alphabet[symbol]
		}
		if slices.Contains([]string{"", ".", ".."}, string(name)) {
			continue
		}
		for _, id := range class.matched {
			matching[globs[id]] = append(matching[globs[id]], len(names))
		}
		names = append(names, string(name))
	}
	return names, matching, complete
}

// alphabetOf returns every character that the globs hold and its neighbours, which covers each side of every range.
func alphabetOf(globs []string) []rune {
	alphabet := []rune(Filler + "yzabcdefghijklmnopqrstuvw")
	for _, offset := range []rune{0, 1, -1} {
		for _, character := range strings.Join(globs, "") {
			if near := character + offset; near > 0 && near != '/' && utf8.ValidRune(near) && !slices.Contains(alphabet, near) {
				alphabet = append(alphabet, near)
			}
		}
	}
	return alphabet
}
