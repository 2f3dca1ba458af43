package claudecode

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/analysis/memory"
	"example.com/remit/internal/client/protocol"
	"example.com/remit/internal/policy"
)

// promptFormat is for the texts that Claude Code treats as a prompt, attaching each file that is named with "@".
var promptFormat = memory.Format{Imports: func(text string) (paths []string) {
	for _, path := range mentions(text) {
		paths = append(paths, path, strings.TrimRight(path, `.,;:?)'"`))
	}
	return paths
}}

// attachesFromPrompt records the files that a prompt scheduled for later would attach.
func attachesFromPrompt(e *protocol.Event) {
	prompt := e.Arguments.Optional("prompt")
	e.Calls[0].Loads = func(_ []policy.Need, env analysis.Environment) []policy.Need {
		scan := memory.Scan{Format: &promptFormat, Home: env.Getenv("HOME")}
		scan.Attachments(prompt, e.Dir, "the prompt")
		return scan.Needs()
	}
}

// loadsSkill records what a project's skill of the event's name would attach and run. Those at the project's top
// are protected config. A script can make a new folder of skills further down, so the hooks of those need execute.
func loadsSkill(e *protocol.Event) {
	qualified := strings.TrimPrefix(trimPath(e.Arguments.Optional("skill")), "/")
	name := qualified[strings.LastIndex(qualified, ":")+1:]
	e.Calls[0].Loads = func(_ []policy.Need, env analysis.Environment) []policy.Need {
		scan, record := memory.Scan{Format: &promptFormat, Home: env.Getenv("HOME")}, effects.Record{Dir: e.Dir}
		roots := env.Projects
		if len(roots) == 0 {
			roots = []string{e.Dir}
		}
		for _, owner := range skillOwners(roots) {
			for _, file := range skillFiles(owner, name) {
				text, err := memory.ReadText(file)
				if err != nil {
					record.Refuse(err, file)
				}
				header := frontMatter(text)
				if !strings.Contains(strings.ToLower(file[len(owner):]+header), strings.ToLower(name)) && !strings.Contains(header, `\`) {
					continue
				}
				scan.Attachments(text, e.Dir, file)
				if !slices.Contains(roots, owner) && mayDeclareHooks(header) {
					record.Execute(owner, policy.InlineCode, file, "this skill declares hooks, which run outside the sandbox")
				}
			}
		}
		return append(scan.Needs(), record.Needs()...)
	}
}

// skillOwners returns each folder at or below the roots that has a .claude.
func skillOwners(roots []string) (owners []string) {
	for _, root := range roots {
		_ = filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error { // what cannot be listed is skipped
			if err == nil && strings.EqualFold(entry.Name(), ".claude") {
				owners = append(owners, filepath.Dir(name))
			}
			return nil
		})
	}
	return owners
}

// skillFiles returns the files that may define a skill: its front matter can give it another name than its folder's.
func skillFiles(owner, name string) []string {
	files := []string{filepath.Join(owner, ".claude/commands", filepath.Base(name)+".md")}
	entries, _ := os.ReadDir(filepath.Join(owner, ".claude/skills")) // there may be none
	for _, entry := range entries {
		files = append(files, filepath.Join(owner, ".claude/skills", entry.Name(), "SKILL.md"))
	}
	return files
}

func frontMatter(text string) string {
	rest, ok := strings.CutPrefix(strings.TrimLeftFunc(text, analysis.IsJavaScriptSpace), "---")
	if !ok {
		return ""
	}
	header, _, _ := strings.Cut(strings.ReplaceAll(rest, "\r", "\n"), "\n---\n")
	return header
}

// mayDeclareHooks does not parse the YAML, since parsers differ. An escape could spell the key.
func mayDeclareHooks(header string) bool {
	for line := range strings.Lines(header) {
		isProse := strings.HasPrefix(line, "description:") && !strings.Contains(header, "{")
		if !isProse && (strings.Contains(line, "hooks") || strings.Contains(line, `\`)) {
			return true
		}
	}
	return false
}
