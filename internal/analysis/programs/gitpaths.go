package programs

import (
	"slices"
	"strings"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/git"
	"example.com/remit/internal/policy"
)

func (r *run) repo() (git.Repo, bool) {
	dir, ok := r.Record.Locate(r.Dir, effects.Literal("."))
	if !ok {
		return git.Repo{}, false
	}
	return git.Find(dir)
}

// fromTop returns the word for a path that is relative to the top of the work tree.
func (r *run) fromTop(w word, name string) word {
	if repo, ok := r.repo(); ok && !strings.HasPrefix(name, "./") && !strings.HasPrefix(name, "../") {
		return w.With(repo.Top + "/" + name)
	}
	return w.With(name)
}

// pathInRevision returns the path in REV:PATH, :PATH or :STAGE:PATH.
func pathInRevision(text string) (string, bool) {
	if strings.HasPrefix(text, ":(") || isExclusion(text) || strings.HasPrefix(text, ":/") {
		return "", false
	}
	if len(text) > 2 && text[0] == ':' && isDigit(text[1]) && text[2] == ':' {
		return text[3:], true
	}
	depth := 0
	for i := range len(text) {
		switch c := text[i]; {
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case c == ':' && depth == 0:
			return text[i+1:], true
		}
	}
	return "", false
}

func isExclusion(spec string) bool {
	return strings.HasPrefix(spec, ":!") || strings.HasPrefix(spec, ":^") || strings.HasPrefix(spec, ":(exclude")
}

// pathspecs records access to the files that git's path patterns select, or to all if there are none.
func (r *run) pathspecs(specs []word, access effects.Access, tree policy.Tree) {
	access.Entry = true
	for _, listing := range r.pathspecTrees(specs, tree) {
		r.touch(listing.Roots[0], access.Below(listing.Tree))
	}
}

// pathspecTrees returns a root and a tree for each pattern that selects files.
func (r *run) pathspecTrees(specs []word, tree policy.Tree) []effects.Listing {
	matching := func(pattern string) policy.FindTest {
		pattern = "./" + strings.TrimSuffix(strings.TrimPrefix(pattern, "./"), "/")
		return findAny(policy.FindTest{Op: policy.FindPath, Pattern: pattern}, policy.FindTest{Op: policy.FindPath, Pattern: pattern + "/*"})
	}
	var exclusions []policy.FindTest
	specs = slices.DeleteFunc(slices.Clone(specs), func(spec word) bool {
		for _, magic := range [...]string{":!", ":^", ":(exclude)"} {
			if pattern, ok := strings.CutPrefix(spec.Text, magic); ok && spec.Known() {
				exclusions = append(exclusions, findNot(matching(pattern)))
			}
		}
		return isExclusion(spec.Text)
	})
	if len(specs) == 0 {
		specs = []word{r.Word.With(".")}
	}
	var trees []effects.Listing
	for _, spec := range specs {
		tests, each := slices.Clone(exclusions), tree
		switch wild := spec.Known() && effects.HasWildcard(spec.Text); {
		case strings.HasPrefix(spec.Text, ":") || wild && (strings.Contains(spec.Text, "..") || spec.Text[0] == '/'):
			spec, tests = r.fromTop(spec, "."), nil
		case wild:
			spec, tests = spec.With("."), append(tests, matching(spec.Text))
		case spec.Text != "." && tests != nil && !strings.HasPrefix(spec.Text, "./"):
			each.Start = "./" + spec.Text
		}
		if spec.Known() {
			spec.Text = effects.Unescape(spec.Text)
		}
		if tests != nil {
			each.Find = new(findAll(append(tests, policy.FindTest{Op: policy.FindSelect})...))
		}
		trees = append(trees, effects.Listing{Dir: r.Dir, Roots: []word{spec}, Tree: each})
	}
	return trees
}

// printsPaths has the program print the files that path patterns select.
func (r *run) printsPaths(specs []word, tree policy.Tree) {
	trees := r.pathspecTrees(specs, tree)
	if len(trees) > 1 {
		// One listing has one tree, so take what any of the patterns selects.
		either := findAny()
		for _, listing := range trees {
			if listing.Tree.Find == nil || listing.Roots[0].Text != "." {
				if slices.ContainsFunc(specs, func(w word) bool { return effects.HasWildcard(w.Text) || strings.HasPrefix(w.Text, ":") }) {
					return
				}
				r.listing(specs, tree)
				return
			}
			either.Of = append(either.Of, *listing.Tree.Find)
		}
		trees[0].Tree.Find = &either
	}
	r.listing(trees[0].Roots, trees[0].Tree)
}
