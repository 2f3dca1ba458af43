package config

import (
	"fmt"
	"slices"
	"strings"
)

func oneOf(what, text string, choices []string) error {
	if slices.Contains(choices, text) {
		return nil
	}
	return fmt.Errorf("unknown %s %q: %s", what, text, advice(text, choices))
}

// advice names the choice that word was probably meant to be, or else all of them.
func advice(word string, choices []string) string {
	if meant := nearest(word, choices); meant != "" {
		return fmt.Sprintf("did you mean %q?", meant)
	}
	return "use " + strings.Join(choices, ", ")
}

// nearest returns the candidate that word is most likely a slip for, or "".
func nearest(word string, candidates []string) string {
	word = strings.ToLower(word)
	best, bound := "", 2+len(word)/4
	for _, candidate := range candidates {
		if len(word) > 2*len(candidate)+bound {
			continue
		}
		if distance := editDistance(word, strings.ToLower(candidate)); distance < bound {
			best, bound = candidate, distance
		}
	}
	return best
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
