package cli

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"example.com/remit/internal/client/adapter"
	"example.com/remit/internal/setup/importer"
	"example.com/remit/internal/setup/install"
	"example.com/remit/internal/setup/starter"
	"example.com/remit/internal/state/config"
	"example.com/remit/internal/state/preset"
	"example.com/remit/internal/state/sync"
	"example.com/remit/internal/text"
	"example.com/remit/internal/tune/diff"
)

// offerShortening shows what the preset would make of a long starter.
func (a *app) offerShortening(path string, o initOptions) error {
	long, err := config.Load(path)
	if err != nil || !starter.IsLong(long.Content) {
		return err
	}
	short, agent, err := starter.Shorten(long)
	if err != nil {
		return fmt.Errorf("shortening %s: %w", path, err)
	}
	spelt, err := preset.SpellOut(short, agent)
	if err != nil {
		return err
	}
	changes, err := diff.Files(a.governor, path, long, spelt)
	if err != nil {
		return err
	}
	a.say("%s is an earlier version's long starter. The preset, under which toolchains need no grant, differs so:", path)
	for _, change := range changes {
		if change.Direction == diff.Unknown {
			a.say("  %s: %s", change.Direction, change.What)
		} else {
			a.say("  %-8s %s (%s → %s)", change.Direction, change.What, change.From, change.To)
		}
	}
	a.say("With your own changes kept, the file would read:")
	for line := range strings.Lines(string(short.Content)) {
		a.say("  %s", strings.TrimSuffix(line, "\n"))
	}
	if !o.shorten && (a.asJSON || !a.agrees("Replace it?")) {
		a.hint("It was left as it is. To replace it: remit init --shorten")
		return nil
	}
	if err := a.rewriteAndSync(long, short); err != nil {
		return err
	}
	a.say("Shortened and synced %s", path)
	return nil
}

// offerImport shows what a policy file could take over of the clients' rules: those of a project, or with "" those for all.
func (a *app) offerImport(path, agent, project string, clients []*install.Client, o initOptions) error {
	var rules []adapter.Rule
	for _, client := range clients {
		own, err := client.Rules(project)
		if rules = append(rules, own...); err != nil {
			a.hint("Warning: %s's own rules cannot be imported: %v", client.Title, err)
		}
	}
	if len(rules) == 0 {
		return nil
	}
	file, err := config.Load(path)
	if err != nil {
		return err
	}
	edited, translations, err := importer.ClientRules(file, cmp.Or(agent, file.OnlyAgent()), rules)
	if err != nil {
		return err
	}
	imported := 0
	for i, t := range translations {
		if i == 0 || t.File != translations[i-1].File {
			a.say("Of the rules in %s:", t.File)
		}
		if t.As == "" {
			a.say("  %s %s stays with the client: %s", t.Effect, t.Written, t.Obstacle)
		} else {
			imported++
			a.say("  %s %s can become %s", t.Effect, t.Written, strings.Join(strings.Fields(t.As), " "))
		}
	}
	if imported == 0 {
		return nil
	}
	if !o.importRules && (a.asJSON || !a.agrees(fmt.Sprintf("Import %s into %s?", count(imported, "rule"), path))) {
		a.hint("No rule was imported, and the client goes on applying them. To import them, run this again with --import-rules")
		return nil
	}
	if err := a.rewriteAndSync(file, edited); err != nil {
		return err
	}
	a.say("Imported %s into %s, and synced it", count(imported, "rule"), path)
	return nil
}

// rewriteAndSync puts the old content back if the new cannot be synced. A file that is a link stays one.
func (a *app) rewriteAndSync(old, edited *config.File) error {
	target, err := filepath.EvalSymlinks(old.Path)
	if err != nil {
		return err
	}
	write := func(content []byte) error {
		return renameio.WriteFile(target, content, 0o644, renameio.WithExistingPermissions(), renameio.WithTempDir(filepath.Dir(target)))
	}
	if err := write(edited.Content); err != nil {
		return err
	}
	if _, err := sync.Files(a.governor, old.Path); err != nil {
		return errors.Join(err, write(old.Content))
	}
	return nil
}

func (a *app) isAtTerminal() bool {
	input, isFile := a.stdin.(*os.File)
	if !isFile {
		return false
	}
	info, err := input.Stat()
	null, _ := os.Stat(os.DevNull) // Without it, nothing is the same file.
	return err == nil && info.Mode()&fs.ModeCharDevice != 0 && !os.SameFile(info, null)
}

// agrees asks a person at a terminal. No terminal, or no answer, is a no.
func (a *app) agrees(question string) bool {
	if !a.isAtTerminal() {
		return false
	}
	fmt.Fprint(a.stderr, text.Printable(question)+" [y/N] ")
	answer, _ := bufio.NewReader(a.stdin).ReadString('\n')
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer)))
}
