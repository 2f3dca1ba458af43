package programs

import (
	"slices"
	"strconv"
	"strings"

	"example.com/remit/internal/directory/effects"
	"example.com/remit/internal/policy"
)

var searchPrograms = []Program{
	{Names: "grep egrep fgrep rgrep zgrep ggrep", Options: `+EFGPiywxvsqaIUhz -o,--only-matching!cuts -c,--count!cuts -n,--line-number!cuts -b,--byte-offset!cuts
		-H,--with-filename!cuts -T!cuts -l,--files-with-matches!cuts -L,--files-without-match!cuts -Z,--null -r,--recursive -R,--dereference-recursive
		--extended-regexp --fixed-strings --basic-regexp --perl-regexp --ignore-case --word-regexp --line-regexp --invert-match --no-messages
		--quiet --silent --text --binary --no-filename --null-data --line-buffered --no-group-separator --color,--colour=?!cuts
		-e,--regexp= -f,--file=read -m,--max-count= -A,--after-context= -B,--before-context= -C,--context= --label=!cuts --group-separator=!cuts
		--binary-files= -d,--directories= -D,--devices= --include= --exclude= --exclude-dir= --exclude-from=read`, traits: numeric | filter, then: grep},
	{Names: "rg", Options: `+FPisSwxvUaqNIpbz0 -o,--only-matching -c,--count --count-matches -n,--line-number -H,--with-filename -l,--files-with-matches
		--files-without-match --files --type-list!info -V!info -h!info --fixed-strings --pcre2 --ignore-case --case-sensitive --smart-case --word-regexp --line-regexp
		--invert-match --multiline --multiline-dotall --text --binary --quiet --no-filename --no-messages --no-config --pretty --heading --column --vimgrep
		--json --stats --trim --null --null-data --passthru --byte-offset --crlf --mmap --unicode --line-buffered --include-zero --one-file-system
		--max-columns-preview --search-zip --debug -.,--hidden -u,--unrestricted -L,--follow --no-ignore --no-ignore-vcs --no-ignore-dot --no-ignore-parent
		--no-ignore-global --no-ignore-exclude --no-require-git --glob-case-insensitive -e,--regexp= -f,--file=read -g,--glob= --iglob= -t,--type= -T,--type-not=
		--type-add= --ignore-file=read -d,--max-depth,--maxdepth= -m,--max-count= -A,--after-context= -B,--before-context= -C,--context= -M,--max-columns=
		-r,--replace= -j,--threads= -E,--encoding= --engine= --color= --colors= --sort= --sortr= --sort-files --max-filesize= --context-separator=
		--field-match-separator= --path-separator= --pre=shell --pre-glob= --hostname-bin=code`, then: ripgrep},
	{Names: "ag ack", Options: "+ilLnvwQcsSu --hidden -A= -B= -C= -G= --ignore= --pager=code", then: func(r *run) {
		r.search(r.afterPattern(), policy.Tree{})
	}},
	{Names: "find gfind", traits: inert, then: find},
	{Names: "fd fdfind", Options: `+HIusigFapl01 --hidden --no-ignore --unrestricted --glob --fixed-strings --absolute-path --full-path --print0 --ignore-case
		-e,--extension= -t,--type= -d,--max-depth= --min-depth= -E,--exclude= -S,--size= -c,--color= --changed-within= --changed-before= --max-results=
		--search-path=list --base-directory=dir -x,--exec!last -X,--exec-batch!last`, Operands: "text list...=.", then: fd},
}

// afterPattern returns the operands of a search that are files.
func (r *run) afterPattern() []word {
	if r.has("-e", "-f") || len(r.operands) == 0 || r.operands[0].Splits && !effects.IsNumeric(r.operands[0].Text) {
		return r.operands
	}
	return r.operands[1:]
}

// search records a read of all that a tree reaches from the roots, or from the working directory.
func (r *run) search(roots []word, tree policy.Tree) {
	// A substitution that prints nothing leaves no root.
	if r.roles, r.opened = handled, true; !slices.ContainsFunc(roots, func(w word) bool { return !w.Splits || w.Open() }) {
		roots = append(slices.Clip(roots), r.Word.With("."))
	}
	for _, root := range roots {
		if root.Text == "-" || effects.IsStream(root.Text) {
			r.streamed = true
			continue
		}
		// Ripgrep matches its globs from the working directory.
		if rest, ok := strings.CutPrefix(root.Text, r.Dir+"/"); ok && tree.Globs != nil {
			tree.Start = "./" + rest
		} else if tree.Start = ""; root.Text == r.Dir && tree.Globs != nil {
			tree.Start = "."
		}
		r.touch(root, effects.Read.Below(tree))
	}
	if r.has("-l", "-L", "--files-without-match") && !r.has("-c", "--label", "--color", "--json", "--stats", "--path-separator", "-p") && !r.streamed {
		tree.Start = ""
		r.listing(roots, tree)
	}
}

func grep(r *run) {
	files := r.afterPattern()
	mode, _ := r.value("-d")
	if r.Name == "rgrep" || r.has("-r", "-R") || strings.HasPrefix(mode.Text, "rec") || !mode.Known() {
		r.search(files, grepTree(r))
		return
	}
	if r.operands, r.roles = files, "read..."; len(files) == 0 {
		r.passThrough()
	} else if r.output = effects.Anything; r.has("-l", "-L") && !r.has("--label", "--color") && !slices.ContainsFunc(files, r.isFolder) {
		r.listing(files, policy.Tree{})
		if r.Record.IsListed(files[0].Text) && !slices.ContainsFunc(files, func(w word) bool { return w.Text != files[0].Text }) {
			r.output = files[0].Text + "\n"
		}
	}
	if r.has("-c") && len(files) <= 1 && !r.has("-H") && !slices.ContainsFunc(files, func(w word) bool { return !w.Known() }) {
		r.output = effects.Number + "\n"
	}
}

func grepTree(r *run) policy.Tree {
	tree := policy.Tree{FollowLinks: r.has("-R")}
	for _, g := range r.options {
		switch {
		case !g.value.Known() && g.is("--include") || g.is("--exclude-from"):
			return policy.Tree{FollowLinks: tree.FollowLinks}
		case !g.value.Known():
			if g.is("--exclude") {
				tree.Names = append(tree.Names, policy.NameFilter{Glob: "", Skip: true})
			}
		case g.is("--include") || g.is("--exclude"):
			tree.Names = append(tree.Names, policy.NameFilter{Glob: g.value.Text, Skip: g.is("--exclude")})
		case g.is("--exclude-dir"):
			tree.SkipFolders = append(tree.SkipFolders, strings.TrimRight(g.value.Text, "/"))
		}
	}
	return tree
}

func ripgrep(r *run) {
	tree, files := ripgrepTree(r), r.afterPattern()
	switch {
	case r.has("--files"):
		if r.roles, files = "list...=.", r.operands; len(files) == 0 {
			files = []word{r.Word.With(".")}
		}
		if !r.has("--color", "--path-separator", "-p") {
			r.listing(files, tree)
		}
	case len(files) == 0 && r.Stdin.Given && !slices.ContainsFunc(r.values("-f"), func(w word) bool { return w.Text == "-" }):
		if r.roles, r.operands = handled, nil; !r.has("-o", "-c", "-n", "-r", "-H", "-b", "-l", "-p", "-M", "--json", "--column", "--vimgrep", "--color", "--stats", "--context-separator") {
			r.passThrough()
		}
	default:
		r.search(files, tree)
		if r.has("-L") && !r.has("-l") {
			r.output = effects.Anything
		}
	}
}

func ripgrepTree(r *run) policy.Tree {
	unrestricted := len(r.values("-u"))
	tree := policy.Tree{Ignore: policy.RipgrepIgnore, SkipHidden: unrestricted < 2 && !r.has("--hidden"), FollowLinks: r.has("-L")}
	if unrestricted > 0 || r.has("--no-ignore", "--no-ignore-vcs", "--no-ignore-dot", "--no-ignore-parent", "--no-ignore-exclude") {
		tree.Ignore = ""
	}
	if depth, ok := r.value("-d"); ok {
		tree.MaxDepth, _ = strconv.Atoi(depth.Text)
	}
	// These can bring back hidden or ignored files in ways that a Tree does not express.
	everything := policy.Tree{FollowLinks: tree.FollowLinks, MaxDepth: tree.MaxDepth}
	if r.has("--ignore-file", "--type-add", "--glob-case-insensitive", "--no-require-git") || !r.has("--no-config") && r.Shell.Getenv("RIPGREP_CONFIG_PATH") != "" {
		return everything
	}
	var types []string
	for _, g := range r.options {
		switch {
		case (g.is("-g") || g.is("--iglob") || g.is("-t")) && !g.value.Known():
			return everything
		case g.is("-g"):
			tree.Globs = append(tree.Globs, g.value.Text)
		case g.is("-t"):
			types = append(types, g.value.Text)
		}
	}
	for _, glob := range r.values("--iglob") {
		if strings.Contains(glob.Text, "[") {
			return everything
		}
		tree.Globs = append(tree.Globs, eitherCase(glob.Text))
	}
	return WithTypes(tree, types...)
}

func eitherCase(glob string) string {
	var folded strings.Builder
	for _, c := range glob {
		if lower, upper := strings.ToLower(string(c)), strings.ToUpper(string(c)); lower != upper {
			folded.WriteString("[" + lower + upper + "]")
		} else {
			folded.WriteRune(c)
		}
	}
	return folded.String()
}

// WithTypes narrows a search to some of ripgrep's file types. One that is not
// known here could hold any file, hidden ones too.
func WithTypes(tree policy.Tree, types ...string) policy.Tree {
	for _, name := range types {
		globs := fileType(name)
		if globs == "" {
			tree.Types, tree.SkipHidden = nil, false
			return tree
		}
		tree.Types = append(tree.Types, strings.Fields(globs)...)
	}
	return tree
}

// fileType returns globs that cover one of ripgrep's types, in old versions and new.
func fileType(name string) string {
	switch name {
	case "go", "swift", "lua", "nix", "txt", "csv", "zig", "dart", "vue", "cs":
		return "*." + name
	case "c", "cpp", "h":
		return "*.[cChH] *.[cChH].in *.cats *.[ch]pp *.[ch]xx *.cc *.hh *.inl *.[ch]pp.in *.[ch]xx.in *.cc.in *.hh.in"
	case "css":
		return "*.css *.scss"
	case "html":
		return "*.htm *.html *.ejs"
	case "java":
		return "*.java *.jsp *.jspx *.properties"
	case "js":
		return "*.js *.jsx *.vue *.cjs *.mjs"
	case "ts", "typescript":
		return "*.ts *.tsx *.cts *.mts"
	case "json":
		return "*.json *.sarif composer.lock"
	case "kotlin":
		return "*.kt *.kts"
	case "md", "markdown":
		return "*.markdown *.md *.mdown *.mdwn *.mkd *.mkdn *.mdx"
	case "php":
		return "*.php *.php[3-8] *.pht *.phtml"
	case "py", "python":
		return "*.py *.pyi"
	case "ruby":
		return "*.gemspec *.rb *.rbw *.rake .irbrc Gemfile Rakefile config.ru"
	case "rust":
		return "*.rs"
	case "sql":
		return "*.sql *.psql"
	case "toml":
		return "*.toml Cargo.lock"
	case "yaml":
		return "*.yaml *.yml"
	}
	return ""
}

func fd(r *run) {
	g, runs := r.last("-x", "-X")
	if !runs {
		return
	}
	r.roles = handled
	r.unknowablePath(effects.Literal(g.source), "the files that fd passes on are not followed: use find")
	r.exec(Child{Args: r.Args[g.index+1:]})
}
