//go:build integration && linux

package shell

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/analysis/programs"
	"example.com/remit/internal/policy"
)

// helpOf holds how to have a program list its options, where that is not with --help.
var helpOf = map[string]string{"curl": "--help all", "zip": "-h2", "xz": "--long-help", "unzip": "-h", "perl": "-h", "ruby": "-h", "xxd": "-h", "zstd": "-H", "go": "help build"}

// listed are the programs, without subcommands, that scripts/integration installs or that Debian always has.
const listed = `cat head tail wc sort uniq tac shuf cut tr nl paste join comm fold fmt expand unexpand rev numfmt od base64 base32 md5sum sha256sum b2sum cksum sum
	cmp iconv date ls du df stat realpath readlink touch mkdir mkfifo rmdir rm shred truncate tee chmod chown chgrp cp mv ln install mktemp split diff patch
	grep rg sed gawk xargs env timeout nice ionice setsid stdbuf taskset flock strace tar gzip xz curl make jq strings node pytest file rsync wget fdfind tree`

// TestDescriptionsAgreeWithHelp holds that each described option takes a value if the real program's does, and has no other option's spelling.
func TestDescriptionsAgreeWithHelp(t *testing.T) {
	check := func(name string, test func(*testing.T)) {
		t.Run(name, func(t *testing.T) { t.Parallel(); test(t) })
	}
	check("programs", func(t *testing.T) {
		for name := range strings.FieldsSeq(listed) {
			arguments := "--help"
			if own, differs := helpOf[name]; differs {
				arguments = own
			}
			if compareOptions(t, name, help(t, name+" "+arguments)) == 0 && name != "rev" {
				t.Errorf("%s lists no option that is described", name)
			}
		}
	})
	check("git", func(t *testing.T) {
		git, _ := programs.Describe("git")
		compared := 0
		for _, subcommand := range git.Subcommands {
			for name := range strings.SplitSeq(subcommand.Name, "|") {
				if len(subcommand.Options) > 0 && len(subcommand.Subcommands) == 0 {
					compared += compareOptions(t, "git "+name, help(t, os.Getenv("INTEGRATION_NEW_GIT")+" "+name+" -h"))
				}
			}
		}
		atLeast(t, compared, 400)
	})
	check("gh", func(t *testing.T) {
		compared := 0
		for _, section := range strings.Split(help(t, "gh help reference"), "\n#")[1:] {
			command := strings.TrimSpace(ghHeading.FindString(section))
			compared += compareOptions(t, command, section)
			if _, aliases, found := strings.Cut(section, "\nAliases\n\n"); found {
				line, _, _ := strings.Cut(aliases, "\n")
				compareAliases(t, command, strings.Split(line, ", "))
			}
		}
		atLeast(t, compared, 500)
	})
	check("npm", func(t *testing.T) {
		compared := 0
		for _, section := range npmHeading.Split(help(t, "npm -l"), -1) {
			if name := npmCommand.FindStringSubmatch(section); name != nil {
				options := strings.NewReplacer("] [", "\n ", "[", " ", "]", "", "|", ", ").Replace(section)
				compared += compareOptions(t, "npm "+name[1], options)
				if aliases := npmAliases.FindStringSubmatch(section); aliases != nil {
					compareAliases(t, "npm "+name[1], strings.Split("npm "+strings.ReplaceAll(aliases[1], ", ", ",npm "), ","))
				}
			}
		}
		atLeast(t, compared, 50)
	})
	for program, subcommands := range map[string]string{
		"docker":         "run create exec build cp save export push ps images logs inspect stats history rm rmi pull tag kill stop start restart load import commit",
		"docker-compose": "run exec down up ps logs config images build",
		"kubectl":        "get describe logs exec run apply delete create create,configmap create,secret,generic cp events explain",
		"cargo":          "build test run publish install add",
		"pip":            "install uninstall download",
		"uv":             "run sync add publish tool,run pip,install",
	} {
		check(program, func(t *testing.T) {
			compared := compareOptions(t, program, help(t, program+" --help"))
			for subcommand := range strings.FieldsSeq(subcommands) {
				command := program + " " + strings.ReplaceAll(subcommand, ",", " ")
				text := help(t, command+" --help")
				if program == "kubectl" {
					text = kubectlValue.ReplaceAllString(strings.NewReplacer("=false:", "", "=true:", "").Replace(text), "=VALUE")
				}
				compared += compareOptions(t, command, text)
				if _, aliases, found := strings.Cut(text, "\nAliases:\n  docker "); found && program == "docker" {
					line, _, _ := strings.Cut(aliases, "\n")
					compareAliases(t, command, strings.Split("docker "+line, ", "))
				}
			}
			atLeast(t, compared, 20)
		})
	}
}

var (
	ghHeading    = regexp.MustCompile(`gh( [a-z][a-z-]*)+`)
	npmHeading   = regexp.MustCompile(`for more info`)
	npmCommand   = regexp.MustCompile(`Run "npm help ([a-z-]+)"`)
	npmAliases   = regexp.MustCompile(`alias(?:es)?: (.*)`)
	kubectlValue = regexp.MustCompile(`(?m)=\S*:$`)

	// optionLine is the start of a line of help: the spellings and their value, up to the blanks before the explanation.
	optionLine = regexp.MustCompile(`(?m)^[ \t]+(-[^ \t\n]+(?: [^ \t\n]+)*)`)
	// spelling is one of those, with its value if it has one.
	spelling = regexp.MustCompile(`^(--?[\w#.:?][\w.-]*)(\.\.\.)?( ?\[[^\]]*\]+[^ ,]*|[= ](?:<[^>]*>|\([^)]*\)|[^- ,][^ ]*[^ ,]|[^- ,]))?(?:,? |,|$)`)
)

// compareOptions returns how many spellings it has compared.
func compareOptions(t *testing.T, command, help string) (compared int) {
	meaning, isDescribed := programs.MeaningOf(strings.Fields(command)...)
	if !isDescribed {
		t.Fatalf("%s has no description", command)
	}
	// A spelling may stand on several lines, as with and without a value, or in a sentence.
	arities, synonyms := map[string][]programs.Arity{}, map[string][]string{}
	for _, match := range optionLine.FindAllStringSubmatch(strings.NewReplacer("[no-]", "", ",  --", ", --", "\n--", "\n --").Replace(help), -1) {
		spellings, arity := readOptionLine(match[1])
		for _, name := range spellings {
			arities[name], synonyms[name] = append(arities[name], arity), append(synonyms[name], spellings...)
		}
	}
	for name, real := range arities {
		arity, isDescribed := meaning.Arity(name)
		if !isDescribed {
			continue
		}
		// Taking a value only if it is attached consumes no word, which is all that matters.
		if compared++; !slices.ContainsFunc(real, func(a programs.Arity) bool { return (a == programs.Required) == (arity == programs.Required) }) && !isExcused(command, name) {
			t.Errorf("%s %s is described with %s, and takes %s", command, name, arity, real[0])
		}
		isLong := func(s string) bool { return strings.HasPrefix(s, "--") }
		ours := slices.DeleteFunc(meaning.Spellings(name), func(s string) bool { return !isLong(s) })
		if !isLong(name) && len(ours) > 0 && slices.ContainsFunc(synonyms[name], isLong) && !isExcused(command, name) &&
			!slices.ContainsFunc(ours, func(s string) bool { return slices.Contains(synonyms[name], s) }) {
			t.Errorf("%s %s is described as %s, and is %s", command, name, ours, synonyms[name])
		}
	}
	return compared
}

// excused holds the options whose help shows a value that may be left out, or none that is needed, and those
// whose value is read as what follows them.
var excused = map[string]string{
	"curl": "-h", "diff": "-C -U", "fdfind": "-x -X --exec --exec-batch", "ls": "-p", "mktemp": "-p", "sort": "-c -C --check", "stat": "-c",
	"strace": "-q", "wget": "--max-redirect", "xargs": "--max-lines",
	"git branch": gitFilters, "git tag": gitFilters, "git for-each-ref": gitFilters,
	"git diff": "--diff-filter", "git range-diff": "--diff-filter", "git diff-files": "--abbrev", "git diff-index": "--abbrev", "git diff-tree": "--abbrev",
	"git rev-list": "--abbrev --max-parents --min-parents --objects --pretty",
}

const gitFilters = "--contains --no-contains --merged --no-merged"

func isExcused(command, name string) bool {
	return slices.Contains(strings.Fields(excused[command]), name)
}

// readOptionLine returns nothing for a sentence that happens to start with an option.
func readOptionLine(line string) (spellings []string, arity programs.Arity) {
	for arity = programs.Flag; ; {
		match := spelling.FindStringSubmatch(line)
		if match == nil {
			break
		}
		spellings, line = append(spellings, strings.TrimSuffix(match[1], "...")), line[len(match[0]):]
		if value := strings.TrimSpace(match[3]); strings.HasPrefix(value, "[") && strings.HasSuffix(value, "]") && !strings.HasPrefix(match[3], " [<") || strings.Contains(value, `[="`) {
			arity = programs.Optional
		} else if value != "" {
			arity = programs.Required
		}
		// The explanation may follow after a single blank. A value is then told from its first word by its form.
		if value := match[3]; line != "" && line[0] != '-' && line[0] != '[' && (value == "" || value[0] == ' ' && value[1] != '<' && value != strings.ToUpper(value)) {
			return nil, arity
		}
	}
	return spellings, arity
}

// compareAliases holds that a rule on a command that Remit describes by name matches it under each alias, and the other way round.
func compareAliases(t *testing.T, command string, aliases []string) {
	commandOf := func(line string) policy.Command {
		needs := analysis.Needs(analysis.Call{Tool: "Bash", Input: analysis.Input{Command: line}, Dir: "/"}, analysis.Environment{})
		return policy.Only[policy.CommandNeed](needs)[0].Command
	}
	for _, alias := range aliases {
		if commandOf(command).String() == command && (!commandOf(alias).Matches(command) || !commandOf(command).Matches(alias)) {
			t.Errorf("%s is not taken for %s", alias, command)
		}
	}
}

func atLeast(t *testing.T, compared, least int) {
	if compared < least {
		t.Errorf("only %d options were compared, so the help was not understood", compared)
	}
}

// help ignores the exit code, which is often that of a wrong use.
func help(t *testing.T, line string) string {
	words := strings.Fields(line)
	for _, prefix := range []string{"/usr", os.Getenv("INTEGRATION_CLIS_PREFIX"), os.Getenv("INTEGRATION_UV_PREFIX")} {
		if program, err := exec.LookPath(filepath.Join(prefix, "bin", words[0])); err == nil && prefix != "" {
			words[0] = program
		}
	}
	command := exec.CommandContext(t.Context(), words[0], words[1:]...)
	command.Dir = t.TempDir()
	command.Env = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH"), "HOME=" + command.Dir, "COLUMNS=200"}
	output, err := command.CombinedOutput()
	if command.ProcessState == nil {
		t.Fatalf("%s: %v", line, err)
	}
	return string(output)
}
