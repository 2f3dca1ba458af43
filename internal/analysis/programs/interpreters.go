package programs

import (
	"slices"
	"strings"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/rawx"
)

const nodeOptions = `-e,--eval=code -p,--print!execute -i,--interactive!execute -r,--require= --import= --loader,--experimental-loader= -c,--check -v!info -h!info
	--test --test-only --test-reporter= --test-name-pattern= --test-concurrency= --test-timeout= --watch --run= --env-file=read --env-file-if-exists=read
	--no-warnings --no-deprecation --trace-warnings --trace-deprecation --trace-uncaught --enable-source-maps --expose-gc --input-type= -C,--conditions=
	--max-old-space-size=? --stack-size=? --unhandled-rejections= --experimental-vm-modules --experimental-strip-types --experimental-transform-types
	--experimental-test-coverage --experimental-specifier-resolution= --inspect=? --inspect-brk=? `

var interpreterPrograms = []Program{
	{Names: "python pypy", Options: "+bBdEIOPqRsSuvx -V!info -h!info -i!execute -c=code!last -m=!last -W= -X=", traits: wrapper, then: python},
	{Names: "node nodejs", Options: nodeOptions, traits: wrapper, then: node},
	{Names: "tsx ts-node", Options: nodeOptions + "--tsconfig=read -P,--project=read -T,--transpile-only --esm --files --no-cache", traits: wrapper, then: node},
	{Names: "perl", Options: "+wWTtcnpasl0 -v!info -V!info -e,-E=code -i=? -I=list -M,-m=?!execute -F=?!execute", traits: wrapper, then: scriptOrStdin},
	{Names: "ruby", Options: "+wcnpal -v!info -e=code -i=? -I=list -r= -W=? -C=dir", traits: wrapper, then: scriptOrStdin},
	{Names: "php", Options: "+nql -v!info -m!info -i!info -r,-B,-R,-E=code -a!execute -d=code -c=script -f=script!last -S=!last -t=list", traits: wrapper, then: scriptOrStdin},
	{Names: "lua luajit Rscript julia elixir groovy scala osascript tclsh wish guile racket", Options: "-v!info -e=code", traits: wrapper, then: scriptOrStdin},
	{Names: "fish csh tcsh pwsh powershell nu", Options: "-c,--command=shell", traits: wrapper, then: scriptOrStdin},
	{Names: "irb ipython R jshell ghci erl iex", Operands: "maybe...", Needs: rawx.Execute},
	{Names: "java", Options: "-version!info -jar=script!last -cp,-classpath,--class-path=", Operands: "source maybe...", Needs: rawx.Action, traits: ordered | singleDash},
	{Names: "sqlite3", Options: "-header -column -json -csv -readonly -line -batch -bail -init=script -cmd=code", Operands: "edit text...", Needs: rawx.Action, traits: singleDash, then: sqlite},
	{Names: "psql mysql", Options: "-c,--command=code -e,--execute=code -f,--file=script", Operands: "maybe...", Needs: rawx.Action, then: func(r *run) {
		if r.Stdin.Given {
			r.codeOnStdin()
		}
	}},
	{Names: "deno", Options: "-V!info -q,--quiet", Needs: rawx.Execute, traits: interpreter, Subcommands: []Program{
		{Names: "run serve *", Options: `+Aqr --allow-all --allow-read=? --allow-write=? --allow-net=? --allow-env=? --allow-run=? --allow-sys=? --watch=? --check=?
			--unstable --reload=? --quiet -c,--config=read --env-file=?read`, traits: wrapper, then: scriptOrStdin},
		{Names: "eval", Operands: "code...", Needs: rawx.Execute},
		{Names: "repl", Operands: "text...", Needs: rawx.Execute},
		{Names: "task", Options: "--eval!execute", Operands: "maybe...", Needs: rawx.Action, Loads: "deno.json deno.jsonc package.json"},
		{Names: "test bench check lint fmt doc info cache compile install add remove", Operands: "source...", Needs: rawx.Action},
	}},
}

// scriptOrStdin is for interpreters that run their first operand, unless an option gave them code.
func scriptOrStdin(r *run) {
	switch {
	case slices.ContainsFunc(r.options, func(g given) bool { return g.role == "code" || g.role == "shell" }):
		// With -n, -p or -i the operands are files, and otherwise they may be.
		r.roles = "maybe..."
		if r.has("-i") && r.Name != "node" {
			r.roles = "edit..."
		} else if r.has("-n", "-p") && among("perl ruby", r.Name) {
			r.roles = "read..."
		}
	case r.stopped:
		r.roles, r.needs = "maybe...", rawx.Action
	case len(r.operands) == 0:
		r.codeOnStdin()
	case strings.Contains(r.operands[0].Text, "://") || strings.HasPrefix(r.operands[0].Text, "data:"):
		r.roles = "code maybe..."
	default:
		r.roles = "script maybe..."
	}
}

func python(r *run) {
	module, ok := r.value("-m")
	if !ok {
		scriptOrStdin(r)
		return
	}
	r.roles, r.needs = "source...", rawx.Action
	name := module.Text
	r.Record.Runs(r.Dir, module.With(strings.ReplaceAll(name, ".", "/")+".py"))
	r.Record.Runs(r.Dir, module.With(strings.ReplaceAll(name, ".", "/")+"/__main__.py"))
	switch {
	case !module.Known() || among("timeit code pdb asyncio runpy idlelib IPython pickle", name):
		r.inline(module)
	case among("pip pytest ruff black mypy poetry uv twine", name):
		r.roles = handled
		r.delegate(module, r.operands)
	}
}

func node(r *run) {
	for _, g := range r.options {
		switch {
		case !g.is("-r") && !g.is("--import") && !g.is("--loader") && !g.is("--test-reporter"):
		case !g.value.Known() || strings.Contains(g.value.Text, ":"):
			r.inline(g.value)
		default:
			r.source(g.value)
		}
	}
	if len(r.operands) > 0 && r.operands[0].Text == "watch" && r.Name == "tsx" {
		r.operands = r.operands[1:]
	}
	if r.has("--test", "--run") {
		r.roles, r.needs = "source...", rawx.Action
		return
	}
	scriptOrStdin(r)
	if len(r.operands) > 0 {
		r.Record.Runs(r.Dir, r.operands[0].With(r.operands[0].Text+".js"))
	}
}

// sqlite takes SQL for a use of the database, unless it holds one of the ways out of it.
func sqlite(r *run) {
	code := joinWords(r.operands[min(1, len(r.operands)):])
	if code.Text == "" {
		code = r.Word.With(r.Stdin.Text)
	}
	text := strings.ToLower(code.Text)
	for _, escape := range [...]string{effects.Hole, "readfile", "writefile", "edit(", "load_extension", "attach", "fsdir", "zipfile", "vacuum"} {
		if strings.Contains(text, escape) {
			r.inline(code)
		}
	}
	for field := range strings.FieldsSeq(text) {
		if field[0] == '.' && !among(".tables .schema .indexes .headers .mode .dump .databases .quit .exit", effects.Display(field)) {
			r.inline(code)
		}
	}
}
