package programs

import (
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

const (
	goOptions = `-C=dir -o=change -coverprofile,-cpuprofile,-memprofile,-blockprofile,-mutexprofile,-trace=change -outputdir=change -modfile=read -overlay=names
		-exec=shell -toolexec=shell -vettool=script -ldflags,-gcflags,-asmflags= -tags= -run= -skip= -bench= -benchtime= -fuzz= -fuzztime= -count= -timeout= -p= -parallel=
		-mod= -f= -covermode= -coverpkg= -v -x -n -a -race -short -cover -json -trimpath`
	packageOptions = `-C,--prefix,--dir,--cwd=dir -F,--filter= -g,--global -f,--force -v!info --registry=url --userconfig=code --script-shell=code
		--node-options=code --tag= --access= --loglevel= --reporter= -s,--silent -q,--quiet`
	runnerOptions = "-y,--yes --no --no-install -q,--quiet --silent --bun -p,--package= -c,--call=shell --shell-mode!execute"
	pipOptions    = `-r,--requirement,--requirements=read -c,--constraint,--constraints=read -e,--editable=source -t,--target=change --prefix=change --root=change -d,--dest=change --log=write
		-i,--index-url=url --extra-index-url=url -U,--upgrade -y,--yes -V!info`
	uvOptions = `--directory=dir --project=list -p,--python= --with= --with-requirements=read --from= --group= --extra= --package= --env-file=read --index= -V!info
		-q,--quiet -v,--verbose --frozen --locked --no-sync --no-project --isolated --all-extras --all-groups --dev --no-dev --active --offline --script -m,--module`
)

// packageCommands are the subcommands of npm, pnpm and yarn.
var packageCommands = []Program{
	{Names: "install", aliases: "i", Operands: "source...", Needs: hooked, Loads: "package.json"},
	{Names: "add", Operands: "source...", Needs: hooked, Loads: "package.json"},
	{Names: "ci", aliases: "ic,clean-install,install-clean,isntall-clean", Operands: "source...", Needs: hooked, Loads: "package.json"},
	{Names: "uninstall", aliases: "remove,rm,r,un,unlink", Operands: handled, Needs: hooked},
	{Names: "run", aliases: "run-script,rum,urn", Operands: "text source...", Needs: rawx.Action, Loads: "package.json"},
	{Names: "test", aliases: "t,tst", Operands: "source...", Needs: rawx.Action, Loads: "package.json"},
	// Npm takes any start of a name that fits only one.
	{Names: "publish", aliases: "pu,pub,publ,publi,publis", Operands: "source", Needs: rawx.Action, Loads: "package.json"},
	{Names: "unpublish", aliases: "unp,unpu,unpub,unpubl,unpubli,unpublis", Operands: handled, Needs: rawx.Action},
	{Names: "exec", aliases: "x,exe", Options: runnerOptions, Needs: rawx.Action, traits: ordered, then: runner},
	{Names: "dlx", Options: runnerOptions, Needs: rawx.Action, traits: ordered, then: runner},
	{Names: "node", Needs: rawx.Action, traits: ordered, then: func(r *run) {
		r.roles = handled
		r.delegate(r.Word.With("node"), r.Args[r.subcommandIndex+1:])
	}},
	{Names: "explore", aliases: "explo,explor", Operands: "maybe...", Needs: rawx.Execute},
	{Names: "*", Operands: "source...", Needs: rawx.Action, Loads: "package.json"},
}

// environmentCommands are the subcommands of tools that keep an environment for a project.
var environmentCommands = []Program{
	{Names: "run exec", Options: "-n,--name= -e,--environment=", Needs: rawx.Action, traits: wrapper, then: runner},
	{Names: "publish", Operands: handled, Needs: rawx.Action},
}

var buildPrograms = []Program{
	{Names: "make gmake", Options: `-C,--directory=dir -f,--file,--makefile=script -I,--include-dir=list -E,--eval=code -j,--jobs=? -v!info -n,--dry-run,--just-print -B,--always-make
		-k,--keep-going -s,--silent -o= -W=`, Operands: handled, Needs: rawx.Action, Loads: "GNUmakefile makefile Makefile", then: makeVariables},
	{Names: "tox nox sphinx-build cmake ninja mvn gradle dotnet", Operands: "source...", Needs: rawx.Action, Loads: "tox.ini noxfile.py CMakeLists.txt build.ninja pom.xml build.gradle"},
	{Names: "just task", Options: "-f,--justfile,--taskfile=script -d,--working-directory,--dir=dir -c,--command!execute --shell=code", Operands: "maybe...", Needs: rawx.Action, Loads: "justfile Justfile Taskfile.yml"},
	{Names: "go", Options: "-C=dir", traits: singleDash, Subcommands: []Program{
		{Names: "version help", Options: "-m -v", Operands: "source..."},
		{Names: "env", Options: "-json -changed -w!execute -u!action", Operands: handled, traits: singleDash},
		{Names: "run", Options: goOptions, Needs: rawx.Action, traits: singleDash | ordered, then: goTool},
		{Names: "build", Options: goOptions, Needs: rawx.Action, traits: singleDash, then: goTool},
		{Names: "test", Options: goOptions, Needs: rawx.Action, traits: singleDash, then: goTool},
		{Names: "fmt get", Options: goOptions, Needs: hooked, traits: singleDash, then: goTool},
		{Names: "*", Options: goOptions, Needs: rawx.Action, traits: singleDash, then: goTool},
	}},
	{Names: "gofmt goimports gofumpt", Options: "-l -d -s -e -w -r= -local= -extra", traits: singleDash, then: func(r *run) {
		access := effects.Read
		r.roles = handled
		if r.has("-w") {
			access.Capabilities |= rawx.Write
		}
		for _, operand := range r.operands {
			r.touch(operand, access.Below(policy.Tree{Types: []string{"*.go"}, OpenLinks: true}))
		}
	}},
	{Names: "cargo", Options: "-C=dir -V!info --manifest-path=read --target-dir=change --config=code -p,--package= -F,--features= --bin= --target= -q,--quiet -v,--verbose --locked --offline --frozen", traits: inherits, Subcommands: []Program{
		{Names: "publish", Operands: handled, Needs: rawx.Action},
		{Names: "build", aliases: "b", Operands: "source...", Needs: rawx.Action, Loads: "build.rs"},
		{Names: "run", aliases: "r", Operands: "source...", Needs: rawx.Action, Loads: "build.rs"},
		{Names: "test", aliases: "t", Operands: "source...", Needs: rawx.Action, Loads: "build.rs"},
		{Names: "*", Operands: "source...", Needs: rawx.Action, Loads: "build.rs"},
	}},
	{Names: "gcc g++ cc c++ clang clang++ rustc", Options: `-o=change -MF=change --out-dir=change -I=list -L=list -include=read -D= -U= -l= -x= -W=? -O=? -f=? -m=? -g=? -std=? +cSEvw -V!info
		-wrapper=code -fplugin=code -specs=code -B=code -C= --edition=`, Operands: "source...", Needs: rawx.Action, then: compiler},
	{Names: "npm", Options: packageOptions + " -w,--workspace= --workspaces --include-workspace-root --if-present -L,--location= --cache=change", Needs: hooked, Loads: "package.json", traits: inherits, Subcommands: append([]Program{
		{Names: "install", aliases: "i,add,in,ins,inst,insta,instal,isnt,isnta,isntal,isntall", Operands: "source...", Needs: hooked, Loads: "package.json"},
	}, packageCommands...)},
	{Names: "pnpm yarn", Options: packageOptions, Needs: hooked, Loads: "package.json", traits: inherits, Subcommands: packageCommands},
	{Names: "npx bunx pnpx", Options: runnerOptions, Needs: rawx.Action, traits: ordered, then: runner},
	{Names: "bun", Options: packageOptions + " -e,--eval=code -p,--print=code -r,--preload=script --env-file=read --watch --hot --bun --silent", traits: inherits, Subcommands: []Program{
		{Names: "x", Options: runnerOptions, Needs: rawx.Action, traits: ordered, then: runner},
		{Names: "exec repl", Operands: "shell...", Needs: rawx.Execute},
		{Names: "install", aliases: "i", Operands: "source...", Needs: hooked, Loads: "package.json"},
		{Names: "remove", aliases: "rm", Operands: "source...", Needs: hooked, Loads: "package.json"},
		{Names: "add update", Operands: "source...", Needs: hooked, Loads: "package.json"},
		{Names: "publish", Operands: "source", Needs: rawx.Action},
		{Names: "test build", Options: "--outfile=change --outdir=change -t= --timeout=", Operands: "source...", Needs: rawx.Action},
		{Names: "run *", Operands: "source maybe...", Needs: rawx.Action, Loads: "package.json", traits: ordered, then: func(r *run) {
			if len(r.operands) > 0 && (r.operands[0].Text == "-" || effects.IsStream(r.operands[0].Text) || r.operands[0].Open()) {
				r.roles = "script maybe..."
			} else if len(r.operands) > 0 && among("node bun sh bash zsh python python3 perl ruby tsx env", r.operands[0].Text) {
				runner(r)
			}
		}},
	}},
	{Names: "pip pipx", Options: pipOptions, traits: inherits, Subcommands: []Program{
		{Names: "install", Operands: "source...", Needs: rawx.Action},
		{Names: "uninstall", Operands: handled, Needs: rawx.Action},
		{Names: "run", Needs: rawx.Action, traits: ordered, then: runner},
	}},
	{Names: "uv", Options: uvOptions, traits: inherits, Subcommands: []Program{
		{Names: "run", Needs: rawx.Action, traits: wrapper, then: uvRun},
		{Names: "tool", Subcommands: []Program{{Names: "run", Needs: rawx.Action, traits: wrapper, then: runner}}},
		{Names: "publish", Operands: "source...", Needs: rawx.Action},
		{Names: "*", Options: pipOptions, Operands: "source...", Needs: rawx.Action},
	}},
	{Names: "uvx", Options: uvOptions, Needs: rawx.Action, traits: wrapper, then: runner},
	{Names: "poetry pipenv pdm hatch conda rye pixi", Options: "-C,--directory=dir -V!info", Subcommands: environmentCommands},
	{Names: "bundle", Options: "-v!info -V,--verbose", Needs: rawx.Action, Loads: "Gemfile", Subcommands: environmentCommands},
	{Names: "mise", Options: "-C,--cd=dir", Loads: "mise.toml .mise.toml", Subcommands: []Program{
		{Names: "exec", aliases: "x", Options: "-c,--command=shell", Needs: rawx.Action, then: func(r *run) {
			r.roles = handled
			if r.dashes >= 0 {
				r.exec(Child{Args: r.operands[r.dashes:]})
			}
		}},
	}},
	{Names: "docker-compose", Options: composeOptions, Loads: composeFiles, each: compose, Subcommands: composeSubcommands},
	{Names: "pytest py.test", Options: "-k= -m= -p= -n= -c=read -o= -W= --rootdir=list --basetemp=remove --junitxml,--junit-xml=change --pdb!execute --trace!execute", Operands: "source...", Needs: rawx.Action, Loads: "conftest.py"},
	{Names: "jest vitest mocha playwright", Options: "-c,--config=source -t,--testNamePattern= -g,--grep= -r,--require=source --outputFile=change --root,--rootDir=list", Operands: "source...", Needs: rawx.Action},
	{Names: "tsc mypy pyright pylint flake8 golangci-lint staticcheck shellcheck twine", Options: "-p,--project=source --outDir,--outFile=change --config=source --fix!write", Operands: "maybe...", Needs: rawx.Action, then: checker},
	{Names: "eslint prettier biome ruff black isort rustfmt", Options: `-c,--config=source -o,--output-file=change --ignore-path=read --ext= --stdin-filepath,--stdin-filename=
		-w,--write --fix --apply --check --diff`, Needs: rawx.Action, then: checker},
}

// checker is for linters and formatters, which read the files that they are given and may rewrite them.
func checker(r *run) {
	r.roles = handled
	formats := among("black isort rustfmt", r.Name) || r.Name == "ruff" && len(r.operands) > 0 && r.operands[0].Text == "format"
	access := effects.Read
	if r.has("--write", "--fix", "--apply") || formats && !r.has("--check", "--diff") {
		access.Capabilities |= rawx.Write
	}
	for _, operand := range r.operands {
		if r.Record.IsListed(operand.Text) || r.mayExist(operand) {
			r.touch(operand, access)
		} else {
			r.Record.Suspect(r.Dir, operand)
		}
	}
}

// makeVariables judges NAME=VALUE operands, which make expands and hands to the shell.
func makeVariables(r *run) {
	for _, operand := range r.operands {
		name, value, assigns := strings.Cut(operand.Text, "=")
		switch {
		case !assigns && !operand.Open():
		case strings.HasSuffix(name, "!") || strings.ContainsAny(operand.Text, "$`;&|<>\n") || strings.Contains(operand.Text, effects.Anything) || strings.Contains(name, "SHELL"):
			r.inline(operand)
		default:
			r.Shell.Exec(Child{Dir: r.Dir, Stdin: r.Stdin, Set: []word{operand.With(strings.TrimRight(name, ":+? ") + "=" + value)}})
			r.Record.Suspect(r.Dir, operand)
		}
	}
}

func goTool(r *run) {
	r.roles = handled
	for _, flags := range r.values("-ldflags") {
		if strings.Contains(flags.Text, "extld") {
			r.inline(flags)
		}
	}
	runs := slices.Equal(r.command.Subcommand, []string{"run"})
	for i, operand := range r.operands {
		if runs && i > 0 && path.Ext(operand.Text) != ".go" {
			r.Record.Suspect(r.Dir, operand)
			continue
		}
		if runs && i == 0 && operand.Open() {
			r.unknowablePath(operand, "")
		}
		if folder, ok := strings.CutSuffix(operand.Text, "/..."); ok {
			operand.Text = folder
		}
		r.source(operand)
	}
}

func compiler(r *run) {
	argumentFiles(r)
	if slices.ContainsFunc(r.operands, func(w word) bool { return w.Text == "-" || effects.IsStream(w.Text) }) {
		r.codeOnStdin()
	}
	for _, setting := range r.values("-C") {
		if strings.HasPrefix(setting.Text, "linker") {
			r.inline(setting)
		}
	}
}

// runner is for programs that find or fetch a tool, and run it.
func runner(r *run) {
	r.roles = handled
	if len(r.operands) == 0 {
		return
	}
	args := slices.Clone(r.operands)
	// eslint@9 runs eslint.
	if name, _, versioned := strings.Cut(args[0].Text, "@"); versioned && name != "" {
		args[0].Text = name
	}
	// An option that is not described may have taken the tool's name for its value.
	for _, option := range r.unknown {
		if !strings.Contains(option.Text, "=") {
			r.Record.Execute(r.Dir, policy.UnknownOption, option.Source, "")
		}
	}
	if strings.HasPrefix(args[0].Text, "@") {
		args[0].Text = path.Base(args[0].Text)
		args[0].Text, _, _ = strings.Cut(args[0].Text, "@")
	}
	r.exec(Child{Args: args})
}

func uvRun(r *run) {
	switch {
	case len(r.operands) == 0:
	case r.has("-m"):
		r.roles = handled
		r.delegate(r.Word.With("python"), append([]word{r.Word.With("-m")}, r.operands...))
	case r.has("--script") || r.operands[0].Text == "-" || path.Ext(r.operands[0].Text) == ".py" || strings.Contains(r.operands[0].Text, "://"):
		scriptOrStdin(r)
	default:
		runner(r)
	}
}
