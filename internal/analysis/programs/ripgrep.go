package programs

import (
	"slices"
	"strconv"
	"strings"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/policy"
)

func ripgrep(r *run) {
	tree, files := ripgrepTree(r), r.afterPattern()
	switch {
	case r.has("--files"):
		r.roles, files = "list...=.", r.operands
		if len(files) == 0 {
			files = []word{r.Word.With(".")}
		}
		if !r.has("--color", "--path-separator", "-p") {
			r.listing(files, tree)
		}
	case len(files) == 0 && r.Stdin.Given && !slices.ContainsFunc(r.values("-f"), func(w word) bool { return w.Text == "-" }):
		r.roles, r.operands = handled, nil
		changesLines := r.has("-o", "-c", "-n", "-r", "-H", "-b", "-l", "-p", "-M",
			"--json", "--column", "--vimgrep", "--color", "--stats", "--context-separator")
		if !changesLines {
			r.passThrough()
		}
	default:
		r.search(files, tree)
		if r.has("-L") && !r.has("-l") { // Here -L follows links, and does not list files as grep's does.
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
