//go:build integration && linux

package shell

import (
	"math/rand/v2"
	"regexp"
	"strings"
)

// grammar makes commands that stay inside the folder that layOut fills: no rule climbs above it or names another.
var grammar = map[string][]string{
	"script": {
		"<command>", "<command>", "<command>; <command>", "<command> && <command>", "<command> || <command>",
		"(cd <dir> && <inner>); <command>", "cd <dir>; <inner>", "cd missing; <command>",
		"if test -f <file>; then <command>; else <command>; fi", "case <file> in *.go) <command>;; *) <command>;; esac",
		"for f in <files>; do <usesF>; done", "f=<file>; <usesF>", "f=<file>; test -d missing || f=<file>; <usesF>",
		"g() { local f=$1; <usesF>; }; g <file>", "<names> | while read -r f; do <usesF>; done",
		"for f in $(<names>); do <usesF>; done", "set -- <files>; f=$1; shift; <usesF>; <reader> \"$@\"",
		"a=(<files>); <reader> \"${a[@]}\"", "f=<file>; <reader> \"${f%.*}\".* \"${f##*/}\" \"$(dirname \"$f\")\"/*",
		"trap '<reader> README.md' EXIT; <command>", "bash -c '<reader> \"$1\"' _ <file>", "{ <command>; } > <target>",
		"ln -s <file> made-link; <reader> made-link", "mv <dir> moved; <reader> moved/*", "cp -r <dir> copied && grep -R text copied",
		"echo x > <target>; <reader> <files>", "shopt -s dotglob; <command>",
	},
	"zshScript": {
		"<script>", "<script>", "a=(<file> <file>); <reader> $a", "a=(<file> <file>); <reader> ${a[1]} \"$a[2]\"", "f=<file>; <usesF>",
		"true | cd <dir>; <inner>", "command cd <dir>; <command>", "true | f=<file>; <usesF>", "<reader> <file> > <target> > <target>", "cat < <file> < <file>",
	},
	"command": {
		"<wrapper><reader> <files>", "<reader> <file> | <filter>", "<filter> < <file>", "<reader> <file> <redirect> <target>",
		"echo \"$(<reader> <file>)\"", "<reader> $(<names>)", "diff <(<reader> <file>) <file>", "<search>", "<search>", "<change>", "<change>", "<git>",
		"<names> | xargs <reader>", "<names> | xargs -I{} cp {} out/", "<names> | xargs rm -f", "<names> | xargs sed -i s/text/new/",
		"find <root> <test> -print0 | xargs -0 <reader>", "find <root> <test> -exec <reader> {} +", "find <root> <test> -delete",
		"find <root> <test> -exec cp {} out \\;", "cat <<EOF > <target>\n$(<reader> <file>)\nEOF\n:",
	},
	"inner":    {"<reader> *", "<reader> main.go a.txt README.md", "grep -r text", "rg text .", "rm -f *.txt", "touch made", "cp -r . ./sub-copy"},
	"usesF":    {`<reader> "$f"`, `<reader> $f`, `cp "$f" out/`, `rm -f "$f"`, `sed -i s/t/u/ "$f"`, `echo x >> "$f"`, `cp "$f" "$f.bak"`},
	"wrapper":  {"", "", "timeout 9 ", "nice -n 1 ", "env LC_ALL=C ", "command ", "LANG=C "},
	"redirect": {">", ">>", "2>", "&>", "| tee", "| tee -a"},
	"filter":   {"sort", "wc -l", "uniq -c", "tr a b", "head -1", "sort -o <target>", "sed 'w out/w.txt'"},
	"reader": {
		"cat", "head -n 1", "tail -c 5", "wc -c", "sort -u", "grep -c text", "sed -n 1p", "awk '{print $1}'", "cut -c1-3", "md5sum", "nl", "od -c",
		"paste", "jq -R .", "rg text", "sed '1r docs/a.txt'", "awk '{print > \"out/awk.txt\"}'",
	},
	"search": {
		"grep -r text <root> <grep> <grep>", "grep -R <grep> text <root>", "rg text <root> <rg> <rg>", "rg <rg> -l text <root> | xargs cat",
		"diff -r <dir> <dir>", "tar cf out/a.tar <exclude> <root>", "tar -czhf out/a.tgz -C <dir> .", "cp -r <root> out/", "cp -rL <dir> out/deep", "cp -a <dir>/. out",
	},
	"grep":    {"", "-l", "--include=*.go", "--include '*.txt'", "--exclude=*.txt", "--exclude='.*'", "--exclude-dir=src", "--exclude-dir={build,docs}"},
	"rg":      {"", "", "--hidden", "-u", "-uu", "-L", "-t go", "-T go", "-g '*.txt'", "-g '!*.go'", "-g 'src/**'", "-g '!docs'", "--no-ignore", "--max-depth 1", "--iglob '*.MD'"},
	"exclude": {"", "--exclude=*.txt", "--exclude=build", "--exclude=./src"},
	"names":   {"find <root> <test>", "find <root> <test> | sort | head -5", "git ls-files", "git ls-files '*.go'", "git ls-files -o --exclude-standard", "grep -rl text <dir>", "rg --files <dir>", "ls", "echo <files>"},
	"test":    {"-type f", "-name '*.go'", "-iname '*.TXT' -type f", "-type f -not -path '*/lib/*'", "-maxdepth 1 -type f", "\\( -name '*.md' -o -name 'a*' \\)", "-mindepth 2 -type f", "-type l"},
	"change": {
		"cp <file> <target>", "cp <files> <dir>", "mv <file> <target>", "mv <file> <dir>", "mv <dir> <dir>", "rm -f <files>", "rm -rf <dir>", "touch <target>",
		"mkdir -p <dir>/x/y", "sed -i s/text/new/ <files>", "sed -i.bak 1d <file>", "ln -sf <file> <target>", "ln <file> <target>", "chmod -R g+w <dir>",
		"truncate -s 1 <file>", "dd if=<file> of=<target>", "uniq <file> <target>", "gzip -k <file>", "install -m 600 <file> <target>", "split -l 1 <file> out/part",
		"tar xf pack.tar -C <dir>", "cp -b <file> <file>",
	},
	"git":    {"git grep text", "git grep text -- '*.txt'", "git grep --untracked text <dir>", "git rm -qf <file>", "git mv <file> <target>", "git clean -fdq <dir>", "git clean -fxq <dir>"},
	"root":   {".", "<dir>", "<dir>", "<dir> <dir>"},
	"dir":    {"src", "docs", "build", "src/lib", "./src/", "docs-link", "docs-link/", "out"},
	"files":  {"<file>", "<file> <file>", "*", "*.md", "<dir>/*", "*/*.txt", "src/{main,lib/util}.go", ".e*", "src/*/*.g?", "docs/[a-m]*"},
	"target": {"out/new.txt", "docs/a.txt", "docs/readme-link", "docs-link/b.txt", "'out/new file'", "src/../made.txt", "docs/dangling"},
	"file": {
		"README.md", ".env", "src/main.go", "./src/lib/util.go", "docs/a.txt", "'docs/my notes.txt'", `docs/my\ notes.txt`, "docs/readme-link",
		"docs-link/a.txt", "src/../build/out.txt", `"$PWD"/README.md`, `$'\x52EADME.md'`, `src/"ma"in.go`, "missing.txt",
	},
}

var rule = regexp.MustCompile(`<[a-zA-Z]+>`)

func generate(random *rand.Rand, name string) string {
	choices := grammar[name]
	return rule.ReplaceAllStringFunc(choices[random.IntN(len(choices))], func(inner string) string {
		return generate(random, strings.Trim(inner, "<>"))
	})
}
