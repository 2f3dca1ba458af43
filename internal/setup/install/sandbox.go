package install

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"example.com/remit/internal/client/sandboxing"
	"example.com/remit/internal/client/settings"
	"example.com/remit/internal/enforce/launcher"
	"example.com/remit/internal/enforce/launcher/prepared"
	"example.com/remit/internal/enforce/sandbox"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/setup/project"
	"example.com/remit/internal/state/binding"
)

// RenewSandboxes brings each client's own sandbox settings, in each of its projects, in step with the policies.
// A failure is only a warning, since the hook claims no sandbox whose settings fall short.
func RenewSandboxes(g *governor.Governor) (warnings []string) {
	return renewSandboxes(g, func(binding.Binding) bool { return true }, true)
}

func renewSandboxes(g *governor.Governor, picks func(binding.Binding) bool, probes bool) (warnings []string) {
	bindings, _ := binding.Load(g.Home()) // Without them there is no project.
	for _, bound := range bindings {
		if bound.Everywhere && probes {
			// The projects that are yet to come need the answer too.
			if err := recordProbe(g.Home()); err != nil {
				warnings = append(warnings, "whether Remit's sandbox starts here could not be recorded: "+err.Error())
			}
			probes = false
		}
		c, err := Find(bound.Client)
		// In a home, the project's settings would be the user's own.
		if err != nil || bound.Everywhere || !picks(bound) || isAbsent(bound.Project) || bound.Implicit && project.IsTooWide(bound.Project) {
			continue
		}
		p, err := g.PolicyOrNone(bound.Agent)
		if err == nil && p.SandboxMode() != policy.NoSandbox && probes {
			probes, err = false, recordProbe(g.Home())
		}
		for _, dir := range checkouts(bound.Project) {
			if found, _ := bindings.Find(c.Name, dir); err == nil && found == bound && !isAbsent(dir) {
				err = c.renewSandbox(p, dir, g.Home())
			}
		}
		if err != nil {
			warnings = append(warnings, fmt.Sprintf("%s's own sandbox was not given the policy of %s: %v", c.Title, bound.Project, err))
		}
	}
	return warnings
}

// recordProbe tells the hook whether Remit's sandbox starts here, and whether it has a broker.
func recordProbe(home string) error {
	if obstacle := sandbox.Probe(home); obstacle != nil {
		return settings.WriteFile(launcher.UnsupportedFile(home), obstacle.Error()+"\n")
	}
	if err := removeIfPresent(launcher.UnsupportedFile(home)); err != nil {
		return err
	}
	if !sandbox.HasBroker() {
		return settings.WriteFile(launcher.UnbrokeredFile(home), "")
	}
	return removeIfPresent(launcher.UnbrokeredFile(home))
}

func (c *Client) renewSandbox(p *policy.Policy, dir, home string) error {
	if err := c.removeSandbox(dir, home); err != nil || c.Sandbox == nil || p.SandboxMode() != policy.AutoSandbox {
		return err
	}
	path, on := filepath.Join(dir, c.Sandbox.File), c.Sandbox.Inspect(dir, nil).Position != sandboxing.Off
	wanted := launcher.Site{Client: c.Client, Home: home, Project: dir}.Wanted(p, dir)
	if wanted.SwitchOn = runtime.GOOS == "darwin"; !on && !wanted.SwitchOn {
		return nil
	}
	if isTracked(path) {
		return fmt.Errorf("git tracks %s", path)
	}
	var made additions
	var err error
	if c.Sandbox.NeedsPlaceholders {
		made.Placeholders, err = addPlaceholders(dir, wanted.ReadOnly(slices.Concat(wanted.Writable, sandboxing.TemporaryFolders())))
	}
	if err == nil {
		made.Settings, err = c.Sandbox.Add(dir, wanted)
	}
	record, _ := json.Marshal(made) // Strings always encode.
	if err := errors.Join(err, settings.WriteFile(c.additionsPath(home, dir), string(record))); err != nil || made.Settings == nil {
		return errors.Join(err, c.removeSandbox(dir, home))
	}
	return keepOutOfGit(path)
}

// additions are what Remit has put in a folder for a client's sandbox.
type additions struct{ Settings, Placeholders []string }

// additionsPath is where they are recorded.
func (c *Client) additionsPath(home, dir string) string {
	return filepath.Join(home, "client-sandboxes", fmt.Sprintf("%s-%.8x", c.Name, sha256.Sum256([]byte(dir))))
}

func (c *Client) removeSandbox(dir, home string) error {
	var made additions
	record, err := os.ReadFile(c.additionsPath(home, dir))
	if err == nil {
		err = json.Unmarshal(record, &made)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	path := filepath.Join(dir, c.Sandbox.File)
	if !isAbsent(path) && !isTracked(path) {
		if err := c.Sandbox.Remove(dir, made.Settings); err != nil {
			return err
		}
	}
	for _, name := range made.Placeholders {
		err = errors.Join(err, removePlaceholder(dir, name))
	}
	if isAbsent(path) {
		_ = os.Remove(filepath.Dir(path)) // It stays if it holds anything.
		err = errors.Join(err, letIntoGit(path))
	}
	return errors.Join(err, os.Remove(c.additionsPath(home, dir)))
}

// setStartRule writes or removes the rule that lets the client start the calls that the hook prepares.
func (c *Client) setStartRule(home string, isWanted bool) error {
	if c.StartRule == nil {
		return nil
	}
	path, err := c.StartRule.File.Path()
	if err != nil {
		return err
	}
	content, err := settings.ReadFile(path)
	if err != nil {
		return err
	}
	if content != "" && !strings.HasPrefix(content, settings.Marker) {
		if isWanted {
			return fmt.Errorf("%s is not Remit's: rename it, and install again", path)
		}
		return nil
	}
	if isWanted {
		return settings.WriteFile(path, c.StartRule.Content(prepared.Start(home)))
	}
	if os.Remove(path) == nil {
		_ = os.Remove(filepath.Dir(path)) // It stays if it holds anything.
	}
	return removeIfPresent(path)
}
