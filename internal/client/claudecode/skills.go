package claudecode

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/analysis/memory"
	"example.com/remit/internal/client/protocol"
	"example.com/remit/internal/fspath"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/text"
)

// promptFormat is for the texts that Claude Code treats as a prompt, attaching each file that is named with "@".
// Those are not Markdown to it, as memory files are, so it finds other names in them.
var promptFormat = memory.Format{Imports: func(text string) (paths []string) {
	if !strings.Contains(text, "@") {
		return nil
	}
	for _, mention := range slices.Concat(quotedMention().FindAllStringSubmatch(text, -1), plainMention().FindAllStringSubmatch(text, -1)) {
		path, _, _ := strings.Cut(mention[1], "#")
		paths = append(paths, path)
	}
	return paths
}}

const (
	javaScriptSpace = `\s\v\p{Z}\x{feff}`
	mentionStart    = `(?:^|[` + javaScriptSpace + `。、？！])@`
)

var (
	quotedMention = text.LazyRegexp(mentionStart + `"([^"]+)"`)
	// A plain one ends with the word's last ASCII letter, digit or underscore.
	plainMention = text.LazyRegexp(mentionStart + `([^` + javaScriptSpace + `]*\w)`)
)

// attachedToPrompt returns the needs of what a prompt attaches, itself or by starting a skill with "/name".
func attachedToPrompt(e *protocol.Event, getenv func(name string) string) []policy.Need {
	return promptNeeds(e.Fields.Optional("prompt"), e.Dir, getenv)
}

// attachesFromPrompt records the files that a prompt scheduled for later would attach.
func attachesFromPrompt(e *protocol.Event) {
	prompt := e.Arguments.Optional("prompt")
	e.Calls[0].Loads = func(_ []policy.Need, env analysis.Environment) []policy.Need {
		return promptNeeds(prompt, e.Dir, env.Getenv)
	}
}

func promptNeeds(prompt, dir string, getenv func(name string) string) []policy.Need {
	scan := memory.Scan{Format: &promptFormat, Home: getenv("HOME")}
	scan.Attachments(prompt, dir, "the prompt")
	if words := strings.Fields(prompt); len(words) > 0 && words[0][0] == '/' {
		skills, err := findSkills(words[0], []string{cmp.Or(getenv(projectVariable), dir)}, getenv)
		if err != nil {
			return []policy.Need{policy.Refuse(err)}
		}
		for _, s := range skills {
			s.attach(&scan, dir, words[1:])
		}
	}
	return withMemory(scan)
}

// withMemory returns the needs of some attachments, and of the memory files that load with them.
func withMemory(attached memory.Scan) []policy.Need {
	scan := memory.Scan{Format: &memoryFormat, Home: attached.Home}
	for _, need := range policy.Only[policy.AccessNeed](attached.Needs()) {
		for _, name := range append(slices.Clip(need.Resource.Aliases), need.Resource.Name) {
			scan.Upwards(filepath.Dir(name), nil)
		}
	}
	return append(attached.Needs(), scan.Needs()...)
}

// loadsSkill records what a skill of the event's name would attach and run. Those at the project's top
// are protected config. A script can make a new folder of skills further down, so the hooks of those need execute.
func loadsSkill(e *protocol.Event) {
	name, arguments := trimPath(e.Arguments.Optional("skill")), strings.Fields(e.Arguments.Optional("args"))
	e.Calls[0].Loads = func(_ []policy.Need, env analysis.Environment) []policy.Need {
		scan, record := memory.Scan{Format: &promptFormat, Home: env.Getenv("HOME")}, effects.Record{Dir: e.Dir}
		roots := env.Projects
		if len(roots) == 0 {
			roots = []string{e.Dir}
		}
		skills, err := findSkills(name, roots, env.Getenv)
		if err != nil {
			record.Refuse(err, name)
		}
		for _, s := range skills {
			s.attach(&scan, e.Dir, arguments)
			if s.nestedIn != "" && maySay(frontMatter(s.text), "hooks") {
				record.Execute(s.nestedIn, policy.InlineCode, s.file, "this skill declares hooks, which run outside the sandbox")
			}
		}
		return append(withMemory(scan), record.Needs()...)
	}
}

// skill is a file that may define a skill or a command.
type skill struct {
	file, text string
	// nestedIn is the folder that it serves, if that lies below a project's top.
	nestedIn string
}

// attach adds the files that the skill names. One that says "@$ARGUMENTS" or "@$1" leaves that to its caller.
func (s skill) attach(scan *memory.Scan, dir string, arguments []string) {
	scan.Attachments(s.text, dir, s.file)
	for line := range strings.Lines(s.text) {
		if !strings.Contains(line, "@") || !placeholder().MatchString(line) {
			continue
		}
		for _, argument := range arguments {
			scan.Attachments(placeholder().ReplaceAllLiteralString(line, strings.Trim(argument, `"'`)), dir, s.file)
		}
	}
}

var placeholder = text.LazyRegexp(`\$\w+(\[\d+\])?`)

// findSkills returns each that may have a name: at, above and below the roots, the person's own, and their plugins'.
func findSkills(qualified string, roots []string, getenv func(name string) string) (skills []skill, err error) {
	qualified = strings.TrimPrefix(qualified, "/")
	name := strings.ToLower(qualified[strings.LastIndex(qualified, ":")+1:])
	// A prompt may also start with a path.
	if name == "" || strings.Contains(name, "/") {
		return nil, nil
	}
	search := func(folder, nestedIn string) {
		for _, file := range skillFiles(folder, qualified) {
			content, readErr := memory.ReadText(file)
			err = cmp.Or(err, readErr)
			// The front matter can give a skill another name than its folder's.
			if below := strings.ToLower(file[len(folder):]); strings.HasSuffix(below, "/"+name+".md") || strings.HasSuffix(below, "/"+name+"/skill.md") ||
				maySay(strings.ToLower(frontMatter(content)), name) {
				skills = append(skills, skill{file, content, nestedIn})
			}
		}
	}
	for _, root := range roots {
		// The home is no project in which a script could leave a skill, and takes too long to search.
		if !fspath.Within(root, getenv("HOME")) {
			_ = filepath.WalkDir(root, func(folder string, entry fs.DirEntry, err error) error { // what cannot be listed is skipped
				if err == nil && strings.EqualFold(entry.Name(), ".claude") && !slices.Contains(roots, filepath.Dir(folder)) {
					search(folder, filepath.Dir(folder))
				}
				return nil
			})
		}
		for owner := root; owner != filepath.Dir(owner); owner = filepath.Dir(owner) {
			search(filepath.Join(owner, ".claude"), "")
		}
	}
	own := cmp.Or(getenv(folderVariable), filepath.Join(getenv("HOME"), ".claude"))
	plugins, _ := fs.Glob(os.DirFS(own), "plugins/cache/*/*/*") // the pattern is a constant
	for _, below := range append(plugins, "") {
		search(filepath.Join(own, below), "")
	}
	return skills, err
}

// skillFiles returns the files of a folder of settings that may define a skill. The command a:b lies in commands/a/b.md, or is b of the plugin a.
func skillFiles(folder, qualified string) (files []string) {
	parts := strings.Split(qualified, ":")
	for i := range min(len(parts), deepestCommand) {
		files = append(files, filepath.Join(folder, "commands", filepath.Join("/", filepath.Join(parts[len(parts)-1-i:]...)+".md")))
	}
	entries, _ := os.ReadDir(filepath.Join(folder, "skills")) // there may be none
	for _, entry := range entries {
		files = append(files, filepath.Join(folder, "skills", entry.Name(), "SKILL.md"))
	}
	return files
}

const deepestCommand = 16

func frontMatter(text string) string {
	rest, ok := strings.CutPrefix(strings.TrimLeftFunc(text, analysis.IsJavaScriptSpace), "---")
	if !ok {
		return ""
	}
	header, _, _ := strings.Cut(strings.ReplaceAll(rest, "\r", "\n"), "\n---\n")
	return header
}

// maySay reports whether front matter may have a word outside its description. It does not parse the YAML, since parsers differ.
// An escape could spell any word.
func maySay(header, word string) bool {
	for line := range strings.Lines(header) {
		isProse := strings.HasPrefix(line, "description:") && !strings.Contains(header, "{")
		if !isProse && (strings.Contains(line, word) || strings.Contains(line, `\`)) {
			return true
		}
	}
	return false
}
