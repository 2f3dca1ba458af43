package programs

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/policy/secret"
	"example.com/remit/rawx"
)

var textPrograms = []Program{
	{Names: "echo", traits: inert, then: echo},
	{Names: "printf", traits: inert, then: printf},
	{Names: "true false test [ sleep", traits: inert, then: func(r *run) { r.output = "" }},
	{Names: "pwd", traits: inert, then: pwd},
	{Names: "dirname basename", traits: inert, then: pathPart},
	{Names: "seq nproc pgrep", traits: inert, then: numbers},
	{Names: "whoami id groups logname uname arch tty uptime free which whereis expr yes factor cal locale getconf uuidgen tput clear sync sw_vers lscpu users", traits: inert},
	{Names: "printenv", traits: inert, then: printenv},
	{Names: "lsof", traits: inert},
	{Names: "ps", traits: inert, then: ps},
	{Names: "kill pkill killall", Operands: "maybe...", Needs: rawx.Action},
	{Names: "hostname", Options: "+sfdiI --short --fqdn"},
	{Names: "date", Options: "-d,--date= -f,--file=read -r,--reference=list -I,--iso-8601=? -R,--rfc-email --rfc-3339= -u,--utc,--universal -j -v= -s,--set=!action", Operands: "text...", then: date},
	{Names: "cat", Options: "+AbeEnstTuv --show-all --number --number-nonblank --squeeze-blank --show-ends --show-tabs --show-nonprinting", Operands: "read...", then: cat},
	{Names: "head", Options: "-n,--lines= -c,--bytes=!cuts -q,--quiet,--silent -v,--verbose!cuts -z,--zero-terminated", Operands: "read...", traits: numeric | filter},
	{Names: "tail", Options: "-n,--lines= -c,--bytes=!cuts -q,--quiet,--silent -v,--verbose!cuts -z,--zero-terminated +fFr --follow=? --retry --pid= -s,--sleep-interval=", Operands: "read...", traits: numeric | filter},
	{Names: "wc", Options: "+clmwL --bytes --chars --lines --words --max-line-length --total= --files0-from=names", Operands: "read...", then: func(r *run) {
		if len(r.operands) == 0 && len(r.options) == 1 {
			r.output = effects.Number + "\n"
		}
	}},
	{Names: "sort", Options: `+bdfgiMhnRrVcCmsuz --ignore-leading-blanks --dictionary-order --ignore-case --general-numeric-sort --month-sort
		--human-numeric-sort --numeric-sort --random-sort --reverse --version-sort --sort= --check=? --merge --stable --unique --zero-terminated
		-k,--key= -t,--field-separator= -S,--buffer-size= --parallel= -o,--output=write -T,--temporary-directory=change
		--random-source=read --files0-from=names --compress-program=code`, Operands: "read...", traits: filter},
	{Names: "uniq", Options: "-c,--count!cuts +dDiuz --repeated --unique --ignore-case --all-repeated=? --group=? -f,--skip-fields= -s,--skip-chars= -w,--check-chars=", Operands: "read write", traits: filter},
	{Names: "tac", Options: "-b!cuts -r!cuts -s,--separator=!cuts", Operands: "read...", traits: filter},
	{Names: "shuf", Options: "-n,--head-count= -i,--input-range=!cuts +rz -o,--output=write --random-source=read", Operands: "read", traits: filter},
	{Names: "cut", Options: "-b,--bytes= -c,--characters= -d,--delimiter= -f,--fields= +nszw --complement --only-delimited --output-delimiter=", Operands: "read..."},
	{Names: "tr", Options: "+cCdst --complement --delete --squeeze-repeats --truncate-set1", Operands: "text..."},
	{Names: "nl", Options: "-b,--body-numbering= -d= -f= -h= -i= -l= -n,--number-format= -p -s,--number-separator= -v,--starting-line-number= -w,--number-width=", Operands: "read..."},
	{Names: "paste", Options: "-d,--delimiters= -s,--serial -z", Operands: "read..."},
	{Names: "join", Options: "-a= -e= -i -j= -o= -t= -v= -1= -2= -z --header --check-order --nocheck-order", Operands: "read..."},
	{Names: "comm", Options: "+123z --check-order --nocheck-order --output-delimiter= --total", Operands: "read..."},
	{Names: "column", Options: "-t,--table +xnJe -s,--separator= -o,--output-separator= -c= -N,--table-columns=", Operands: "read..."},
	{Names: "fold fmt expand unexpand rev tsort", Options: "+bscuai -w,--width= -t,--tabs= -p= --spaces", Operands: "read...", traits: numeric},
	{Names: "numfmt", Options: "--to= --from= --field= --suffix= --padding= --format= --header=? -d=", Operands: "text..."},
	{Names: "od", Options: "+abcdfilosxv -A,--address-radix= -j,--skip-bytes= -N,--read-bytes= -t,--format= -w,--width=?", Operands: "read..."},
	{Names: "hexdump hd", Options: "+bcCdovx -e= -n= -s= -f=read", Operands: "read..."},
	{Names: "xxd", Options: "+abeEipru -ps -c= -g= -l= -o= -s=", Operands: "read write"},
	{Names: "strings", Options: "+afo -n,--bytes= -t= -e=", Operands: "read...", traits: numeric, then: argumentFiles},
	{Names: "base64 base32", Options: "-d,--decode -D --ignore-garbage -i -w,--wrap= -o,--output=write", Operands: "read..."},
	{Names: "md5sum sha1sum sha224sum sha256sum sha384sum sha512sum b2sum cksum sum shasum md5", Options: "+btzqr --tag --quiet --status --strict --ignore-missing -a,--algorithm= -c,--check", Operands: "read...", then: func(r *run) {
		if check, ok := r.last("-c"); ok && !check.takes {
			r.unknowablePath(effects.Literal(check.source), "it reads the files that a list names")
		}
	}},
	{Names: "cmp", Options: "+bls --silent --quiet --verbose -i,--ignore-initial= -n,--bytes=", Operands: "read read text..."},
	{Names: "less more", Options: "+FRSXNnrisf", Operands: "read...", then: func(r *run) {
		for _, operand := range r.operands {
			if strings.HasPrefix(operand.Text, "+") {
				r.inline(operand)
			}
		}
	}},
	{Names: "bat batcat", Options: "+pnA --plain --number -l,--language= -r,--line-range= --style= --color= --paging= --pager=code", Operands: "read..."},
	{Names: "zcat bzcat xzcat zstdcat", Options: "+fq", Operands: "read..."},
	{Names: "iconv", Options: "-f,--from-code= -t,--to-code= +cls -o,--output=write", Operands: "read..."},
	{Names: "bc", Options: "+lqsw", Operands: "read..."},
	{Names: "jq gojq", Options: `+nrjacsSCMeR0 --null-input --raw-input --raw-output --raw-output0 --join-output --ascii-output --compact-output
		--slurp --sort-keys --color-output --monochrome-output --exit-status --tab --indent= --unbuffered --stream --seq
		--arg=text+text --argjson=text+text --slurpfile=text+read --rawfile=text+read --argfile=text+read --args --jsonargs -f,--from-file -L=tree`, Operands: "text read...", then: jq},
	{Names: "yq", Options: `+nrjyYPCMeNcsS --null-input --raw-output --prettyPrint --no-colors --exit-status --no-doc --unwrapScalar=?
		-o,--output-format= -p,--input-format= -I,--indent= --arg=text+text -i,--inplace,--in-place --from-file=names --split-exp=code`, then: yq},
}

func echo(r *run) {
	args, end := r.Args, "\n"
	if len(args) > 0 && args[0].Text == "-n" {
		args, end = args[1:], ""
	}
	texts := make([]string, len(args))
	for i, arg := range args {
		// Shells differ on backslashes, and on what else is an option.
		texts[i] = arg.Text
		if strings.Contains(arg.Text, `\`) || i == 0 && strings.HasPrefix(arg.Text, "-") || arg.Splits {
			return
		}
	}
	r.output = strings.Join(texts, " ") + end
}

// printf works out formats that hold nothing but %s and \n.
func printf(r *run) {
	const maxOutput = 1 << 16
	if len(r.Args) == 0 || !r.Args[0].Known() || strings.HasPrefix(r.Args[0].Text, "-") {
		return
	}
	pieces := strings.Split(strings.ReplaceAll(r.Args[0].Text, `\n`, "\n"), "%s")
	if strings.ContainsAny(strings.Join(pieces, ""), `%\`) {
		return
	}
	var output strings.Builder
	for args := r.Args[1:]; output.Len() < maxOutput; {
		for i, piece := range pieces {
			if i > 0 && len(args) > 0 {
				if args[0].Splits {
					return
				}
				output.WriteString(args[0].Text)
				args = args[1:]
			}
			output.WriteString(piece)
		}
		if len(args) == 0 || len(pieces) == 1 {
			r.output = output.String()
			return
		}
	}
}

// printenv of some variables that hold no credentials shows no more than echo would.
func printenv(r *run) {
	mayBeSecret := func(name word) bool {
		return !name.Known() || strings.HasPrefix(name.Text, "-") || secret.IsVariable(name.Text, cmp.Or(r.Shell.Getenv(name.Text), "set-by-a-profile"))
	}
	if len(r.Args) > 0 && !slices.ContainsFunc(r.Args, mayBeSecret) {
		r.unlike = "printenv"
	}
}

func pwd(r *run) {
	if len(r.Args) == 0 {
		r.output = r.Dir + "\n"
	} else if resolved, ok := r.Record.Locate(r.Dir, effects.Literal(".")); ok && len(r.Args) == 1 && r.Args[0].Text == "-P" {
		r.output = resolved + "\n"
	}
}

func pathPart(r *run) {
	if len(r.Args) == 0 || !r.Args[0].Known() || r.Args[0].Text == "" || r.Args[0].Text[0] == '-' {
		return
	}
	name := r.Args[0].Text
	switch base := path.Base(name); {
	case r.Name == "basename" && len(r.Args) == 1:
		r.output = base + "\n"
	case r.Name == "basename" && len(r.Args) == 2 && r.Args[1].Known() && r.Args[1].Text != base:
		r.output = strings.TrimSuffix(base, r.Args[1].Text) + "\n"
	case r.Name == "dirname" && len(r.Args) == 1:
		r.output = cmp.Or(parentAsWritten(name), path.Dir(name[:1])) + "\n"
	}
}

// numbers is for programs that print numbers unless an option has them print more.
func numbers(r *run) {
	for _, arg := range r.Args {
		if arg.Open() || strings.HasPrefix(arg.Text, "-") && !among("-f -x -n -o", arg.Text) || r.Name == "seq" && !effects.IsNumeric(arg.Text) {
			return
		}
	}
	r.output = effects.Number + "\n"
	if r.Name == "pgrep" {
		r.output = effects.Name + "\n"
	}
}

func date(r *run) {
	for _, operand := range r.operands {
		format, isFormat := strings.CutPrefix(operand.Text, "+")
		if !isFormat && !r.has("-j") {
			r.onFolder(rawx.Action, operand) // It sets the clock.
			return
		}
		const n = effects.Number
		format = strings.NewReplacer("%F", n+"-"+n+"-"+n, "%T", n+":"+n+":"+n, "%Y", n, "%y", n, "%m", n, "%d", n,
			"%H", n, "%M", n, "%S", n, "%s", n, "%N", n, "%j", n).Replace(format)
		if !strings.Contains(format, "%") && len(r.operands) == 1 && (len(r.options) == 0 || len(r.options) == 1 && r.has("-u")) {
			r.output = format + "\n"
		}
	}
}

func cat(r *run) {
	if len(r.Args) == 0 {
		r.output = r.Stdin.Text
	}
}

// argumentFiles is for programs that take more arguments from @file.
func argumentFiles(r *run) {
	for _, arg := range r.Args {
		if file, ok := strings.CutPrefix(arg.Text, "@"); ok {
			r.judge("names", arg.With(file))
		}
	}
}
