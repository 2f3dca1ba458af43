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
		// choices holds the globs of each name.
		choices [][]string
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
				for _, glob := range names {
					globs[glob] = true
				}
			}
			for _, choices := range merged(spelt) {
				all = append(all, parsed{p, choices})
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
		steps := make([]step, len(p.choices))
		for i, choice := range p.choices {
			if choice[0] == "**" {
				steps[i].kind = takeAny
			}
			for _, glob := range choice {
				steps[i].symbols = append(steps[i].symbols, matching[glob]...)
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

// merged makes one of a pattern's alternatives if they differ in a single name, which keeps the machine's states small.
func merged(spelt [][]string) (alternatives [][][]string) {
	varying := -1
	isMergeable := true
	for _, names := range spelt {
		choices := make([][]string, len(names))
		isMergeable = isMergeable && len(names) == len(spelt[0])
		for i, glob := range names {
			if choices[i] = []string{glob}; isMergeable && glob != spelt[0][i] {
				isMergeable, varying = (varying < 0 || varying == i) && glob != "**" && spelt[0][i] != "**", i
			}
		}
		alternatives = append(alternatives, choices)
	}
	if !isMergeable || varying < 0 {
		return alternatives
	}
	for _, names := range spelt[1:] {
		alternatives[0][varying] = append(alternatives[0][varying], names[varying])
	}
	return alternatives[:1]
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
