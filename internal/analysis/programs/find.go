package programs

import (
	"slices"
	"strconv"
	"strings"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

const (
	findFlags = `-depth -d -xdev -mount -noleaf -daystart -warn -nowarn -ignore_readdir_race -empty -readable -writable -executable
		-nouser -nogroup -true -false -quit -follow -help -version --help --version`
	findTests = `-amin -atime -cmin -ctime -mmin -mtime -Bmin -Btime -anewer -cnewer -newer -used -size -perm -user -group -uid -gid -links -inum
		-samefile -regex -iregex -regextype -lname -ilname -fstype -xtype -context`
	maxFindWords = 1000
)

// finder parses a find expression. Its actions are numbered, so that each gets a Tree of its own.
type finder struct {
	*run
	words   []word
	tree    policy.Tree
	actions [][]word
	// minDepth is the value of -mindepth, and depthFirst is set where -prune has no effect.
	minDepth   string
	depthFirst bool
}

func findAll(tests ...policy.FindTest) policy.FindTest {
	return policy.FindTest{Op: policy.FindAnd, Of: tests}
}

func findAny(tests ...policy.FindTest) policy.FindTest {
	return policy.FindTest{Op: policy.FindOr, Of: tests}
}

func findNot(test policy.FindTest) policy.FindTest {
	return policy.FindTest{Op: policy.FindNot, Of: []policy.FindTest{test}}
}

func find(r *run) {
	f := finder{run: r, words: r.Args}
	for len(f.words) > 0 && (among("-H -L -P -E -X -s -x --", f.words[0].Text) || strings.HasPrefix(f.words[0].Text, "-O")) {
		f.tree.FollowLinks, f.words = f.tree.FollowLinks || f.words[0].Text == "-L", f.words[1:]
	}
	var roots []word
	for len(f.words) > 0 && !strings.HasPrefix(f.words[0].Text, "-") && !among("( !", f.words[0].Text) {
		roots, f.words = append(roots, f.words[0]), f.words[1:]
	}
	if len(roots) == 0 {
		roots = []word{r.Word.With(".")}
	}
	for _, root := range roots {
		r.list(root)
		if root.Open() {
			r.open(root)
		}
	}
	if len(f.words) > maxFindWords {
		r.open(f.words[maxFindWords])
		f.words = nil
	}
	expression := f.or()
	for len(f.words) > 0 {
		r.open(f.next()) // A stray parenthesis.
		f.or()
	}
	if len(f.actions) == 0 {
		expression = findAll(expression, f.action(r.Word.With("-print")))
	}
	if f.minDepth != "" {
		expression = findAll(policy.FindTest{Op: policy.FindMinDepth, Pattern: f.minDepth}, expression)
	}
	for i, action := range f.actions {
		tree, test := f.tree, f.selecting(expression, strconv.Itoa(i))
		tree.Find = &test
		f.perform(action, r.Record.List(effects.Listing{Dir: r.Dir, Roots: roots, Tree: tree}))
	}
	r.judgeUnknown()
}

// perform records an action on the names that reach it.
func (f *finder) perform(action []word, names string) {
	switch verb := action[0]; verb.Text {
	case "-print", "-print0":
		if len(f.actions) == 1 {
			f.output = names + "\n"
		}
	case "-delete":
		f.touch(verb.With(names), effects.Remove)
	case "-exec", "-ok", "-execdir", "-okdir":
		child := Child{Dir: f.Dir, Stdin: &Input{Text: effects.Anything}}
		for i, arg := range action[1:] {
			// With -execdir any other relative path is taken from each file's folder.
			if strings.HasSuffix(verb.Text, "dir") && i > 0 && arg.Text != "{}" && !strings.HasPrefix(arg.Text, "-") && !strings.HasPrefix(arg.Text, "/") {
				child.Dir = effects.Anything
			}
			arg.Text = strings.ReplaceAll(arg.Text, "{}", names)
			child.Args = append(child.Args, arg)
		}
		if last := len(child.Args) - 1; last > 0 && child.Args[last].Text == "+" {
			child.Args[last] = child.Args[last-1] // One word stands for the first name, and one for the rest.
		}
		f.Stdin.Spent = true
		f.Shell.Exec(child)
	}
}

// selecting returns the expression with one action marked, and the others as tests.
func (f *finder) selecting(test policy.FindTest, action string) policy.FindTest {
	switch {
	case test.Op == policy.FindSelect && test.Pattern == action:
		return policy.FindTest{Op: policy.FindSelect}
	case test.Op == policy.FindSelect, test.Op == policy.FindPrune && f.depthFirst:
		return policy.FindTest{Op: policy.FindMaybe}
	}
	test.Of = slices.Clone(test.Of)
	for i, operand := range test.Of {
		test.Of[i] = f.selecting(operand, action)
	}
	return test
}

func listsOnlyFiles(listing effects.Listing) bool {
	return listing.Tree.Find != nil && onlyFiles(*listing.Tree.Find)
}

// onlyFiles reports whether an expression plainly selects nothing but regular files.
func onlyFiles(test policy.FindTest) bool {
	for _, operand := range test.Of {
		if test.Op != policy.FindAnd || operand.Op == policy.FindSelect {
			return false
		}
		if operand.Op == policy.FindType && operand.Pattern == "f" || operand.Op == policy.FindAnd && onlyFiles(operand) {
			return true
		}
		if operand.Of != nil && selects(operand) {
			return false
		}
	}
	return false
}

func selects(test policy.FindTest) bool {
	return test.Op == policy.FindSelect || slices.ContainsFunc(test.Of, selects)
}

func (f *finder) next() word {
	if len(f.words) == 0 {
		return word{}
	}
	w := f.words[0]
	f.words = f.words[1:]
	if w.Splits && !effects.IsNumeric(w.Text) {
		f.open(w)
	}
	return w
}

func (f *finder) at(texts string) bool { return len(f.words) > 0 && among(texts, f.words[0].Text) }

func (f *finder) or() policy.FindTest {
	test := findAny(f.and())
	for f.at("-o -or ,") {
		if f.next().Text == "," {
			// Both sides run: make the left one fail, and the result anything.
			maybe := policy.FindTest{Op: policy.FindMaybe}
			test = findAny(findAll(test, maybe), maybe)
		}
		test.Of = append(test.Of, f.and())
	}
	if len(test.Of) == 1 {
		return test.Of[0]
	}
	return test
}

func (f *finder) and() policy.FindTest {
	test := findAll()
	for len(f.words) > 0 && !f.at("-o -or , )") {
		if f.at("-a -and") {
			f.next()
			continue
		}
		test.Of = append(test.Of, f.primary())
	}
	return test
}

func (f *finder) primary() policy.FindTest {
	w := f.next()
	switch name := w.Text; name {
	case "!", "-not":
		return findNot(f.primary())
	case "(":
		defer f.next()
		return f.or()
	case "-name", "-iname", "-path", "-ipath", "-wholename", "-iwholename", "-type":
		test := policy.FindTest{Op: policy.FindPath, Pattern: f.next().Text, Fold: name[1] == 'i'}
		switch name {
		case "-name", "-iname":
			test.Op = policy.FindName
		case "-type":
			test.Op = policy.FindType
		}
		if effects.Known(test.Pattern) {
			return test
		}
	case "-prune":
		return policy.FindTest{Op: policy.FindPrune}
	case "-maxdepth":
		// Zero would mean no limit to a Tree, and one level reaches no less than none.
		if depth, err := strconv.Atoi(f.next().Text); err == nil {
			f.tree.MaxDepth = max(depth, 1)
		} else {
			f.tree.MaxDepth = 0
		}
		return findAll()
	case "-mindepth":
		f.minDepth = f.next().Text
		if !effects.Known(f.minDepth) {
			f.minDepth, f.depthFirst = "", true
		}
		return findAll()
	case "-print", "-print0", "-ls", "-delete":
		f.depthFirst = f.depthFirst || name == "-delete"
		return f.action(w)
	case "-printf":
		return f.action(w, f.next())
	case "-fprint", "-fprint0", "-fls", "-fprintf":
		f.touch(f.next(), effects.Write)
		if name == "-fprintf" {
			f.next()
		}
		return f.action(w)
	case "-exec", "-ok", "-execdir", "-okdir":
		return f.action(f.commandAfter(w)...)
	case "-files0-from":
		f.judge("names", f.next())
	default:
		f.other(w)
	}
	return policy.FindTest{Op: policy.FindMaybe}
}

// other reads a word of the expression that narrows nothing.
func (f *finder) other(w word) {
	switch name := w.Text; {
	case among(findTests, name) || strings.HasPrefix(name, "-newer"):
		f.next()
	case among(findFlags, name):
		f.tree.FollowLinks = f.tree.FollowLinks || name == "-follow"
		f.depthFirst = f.depthFirst || name == "-depth" || name == "-d"
	case !w.Known():
		f.open(w)
	case strings.HasPrefix(name, "-"):
		f.unknownOption(name, w)
	default:
		// An unquoted glob leaves stray words, and find then stops with an error.
		f.touch(w, effects.Access{Capabilities: rawx.Read, Suspected: true})
	}
}

// commandAfter returns an action such as -exec with its words, and with "+" if that ends them.
func (f *finder) commandAfter(verb word) []word {
	words := []word{verb}
	for len(f.words) > 0 {
		w := f.next()
		if w.Text == ";" {
			if words[len(words)-1].Text == "+" {
				words[len(words)-1].Text = "./+"
			}
			break
		}
		if w.Open() {
			f.open(w) // It could be the ";" that ends the command.
		}
		words = append(words, w)
		if w.Text == "+" && words[len(words)-2].Text == "{}" {
			break
		}
	}
	return words
}

// action numbers an action, and returns the test that marks its place.
func (f *finder) action(words ...word) policy.FindTest {
	f.actions = append(f.actions, words)
	return policy.FindTest{Op: policy.FindSelect, Pattern: strconv.Itoa(len(f.actions) - 1)}
}
