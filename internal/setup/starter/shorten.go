package starter

import (
	"bytes"
	_ "embed"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/remit/internal/fspath"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/config"
	"example.com/remit/internal/state/preset"
	"example.com/remit/internal/text"
	"example.com/remit/internal/toolchain"
)

//go:embed earlier.yaml
var earlier []byte

// longHeading tells a long starter from a preset that the person has written out on purpose.
const longHeading = "# What the coding agent may do in this project."

// IsLong reports whether a policy file began as the starter that earlier versions wrote.
func IsLong(content []byte) bool {
	content, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), content) // What cannot be decoded is no starter.
	return bytes.Contains(content, []byte(longHeading)) && bytes.Contains(content, []byte("id: client-notes")) && !bytes.Contains(content, []byte("preset:"))
}

// Shorten returns a long starter as the preset and what the person has changed, and the id of its agent.
func Shorten(file *config.File) (short *config.File, agent string, err error) {
	i := slices.IndexFunc(file.Agents, func(a config.Agent) bool {
		return slices.ContainsFunc(a.Rules.Grants, func(g policy.Grant) bool { return g.ID == "client-notes" })
	})
	if i < 0 {
		return nil, "", errors.New("no agent has the starter's grants")
	}
	agent = file.Agents[i].ID
	present, err := preset.Outline(preset.OfProject(filepath.Dir(file.Path)))
	if err != nil {
		return nil, "", err
	}
	stock := stock{present, (&config.File{Content: earlier}).Outline()}
	short, err = file.Edit(agent, func(body *yaml.Node) {
		own := *body
		stock.removeFrom(&own)
		*body = *config.ValueAt((&config.File{Content: Policy(agent, Options{})}).Outline(), "agents", agent)
		for _, key := range []string{"mode", "sandbox"} {
			if value := config.ValueAt(&own, key); value != nil {
				chosen := config.ValueAt(body, key)
				chosen.Value, chosen.Tag = value.Value, value.Tag
			}
		}
		config.Merge(body, &own)
	})
	return short, agent, err
}

// stock is what Remit itself writes or wrote for an agent: the preset, and then the earlier starters.
type stock [2]*yaml.Node

func (s stock) removeFrom(body *yaml.Node) {
	// A key with no value says nothing, but beside the preset it would take the preset's.
	for _, key := range []string{"mode", "sandbox"} {
		if value := config.ValueAt(body, key); value != nil && value.ShortTag() == "!!null" {
			config.RemoveKeys(body, key)
		}
	}
	// The first starter had no `secrets`, and wrote `sandbox: true` wherever that could run.
	switch sandbox := config.ValueAt(body, "sandbox"); {
	case config.ValueAt(body, "secrets") == nil && (sandbox == nil || strings.EqualFold(sandbox.Value, "true")):
		config.RemoveKeys(body, "sandbox")
	case sandbox == nil:
		config.Merge(body, parse("sandbox: false"))
	}
	if config.ValueAt(body, "mode") == nil {
		config.Merge(body, parse("mode: enforce"))
	}
	// This list replaces the preset's, so it stays whole or not at all.
	if own := config.ValueAt(body, "unconfined"); own != nil && slices.Equal(names(own), names(config.ValueAt(s[1], "unconfined"))) {
		config.RemoveKeys(body, "unconfined")
	}
	for _, keys := range [][]string{
		{"toolgroups"}, {"tools"}, {"executables"}, {"never", "paths"}, {"never", "except"},
		{"secrets", "files"}, {"secrets", "reveal"}, {"confirm", "commands"}, {"confirm", "writes"},
	} {
		known := slices.Concat(names(config.ValueAt(s[0], keys...)), names(config.ValueAt(s[1], keys...)))
		removeItems(config.ValueAt(body, keys...), func(item *yaml.Node) bool { return slices.Contains(known, item.Value) })
	}
	grants := config.ValueAt(body, "grants")
	written := names(grants)
	removeItems(grants, s.strip)
	for _, id := range []string{"project", "temporary", "skills", "mcp-servers"} {
		if !slices.Contains(written, id) {
			// The person removed it, and an empty grant keeps the preset's out.
			grants.Content = append(grants.Content, parse("{id: "+id+"}"))
		}
	}
	removeEmpty(body)
}

// strip leaves of a stock grant only the patterns that the person added, and reports whether there are none.
// One that the person has changed in another way stays whole, and so replaces the preset's.
func (s stock) strip(grant *yaml.Node) (isStock bool) {
	var versions []*yaml.Node
	for _, version := range s {
		list := config.ValueAt(version, "grants").Content
		if i := slices.IndexFunc(list, func(item *yaml.Node) bool { return config.NameOf(item) == config.NameOf(grant) }); i >= 0 {
			versions = append(versions, list[i])
		}
	}
	if len(versions) == 0 || !slices.Equal(narrowing(grant), narrowing(versions[len(versions)-1])) {
		return false
	}
	id, kept, isStock := config.ValueAt(grant, "id"), 0, true
	for _, kind := range []string{"paths", "hosts", "endpoints"} {
		var known []string
		for _, version := range slices.Concat(versions, s.alike(id.Value)) {
			known = append(known, names(config.ValueAt(version, kind, "allow"))...)
		}
		allow := config.ValueAt(grant, kind, "allow")
		before := len(names(allow))
		removeItems(allow, func(item *yaml.Node) bool {
			return slices.Contains(known, item.Value) || isToolchains(id.Value, item.Value)
		})
		kept, isStock = kept+before-len(names(allow)), isStock && len(names(allow)) == 0
	}
	// With none of its own patterns left, the grant was pointed elsewhere, and goes on replacing the preset's.
	if kept > 0 {
		id.Value += "-added"
	}
	id.LineComment = ""
	return isStock
}

// alike returns the preset's grants that took over a part of an earlier one.
func (s stock) alike(id string) (grants []*yaml.Node) {
	heir := map[string]string{"libraries": "standard-library", "packages": "packages-on-forges"}[id]
	return slices.DeleteFunc(slices.Clone(config.ValueAt(s[0], "grants").Content), func(grant *yaml.Node) bool { return config.NameOf(grant) != heir })
}

// narrowing returns all that a grant says besides what it covers.
func narrowing(grant *yaml.Node) (words []string) {
	for _, keys := range [][]string{{"allowed"}, {"when"}, {"ports"}, {"routes"}, {"repos"}, {"branches"}, {"paths", "deny"}, {"hosts", "deny"}, {"endpoints", "deny"}} {
		if value := config.ValueAt(grant, keys...); value != nil {
			words = append(append(words, keys[0], value.Value), slices.Sorted(slices.Values(names(value)))...)
		}
	}
	return words
}

// isToolchains reports whether a pattern of the first starter's names a package store or an installation, which need none now.
func isToolchains(grant, pattern string) bool {
	if rest, inHome := strings.CutPrefix(pattern, "~/"); inHome {
		pattern = text.EscapeGlob(os.Getenv("HOME")) + "/" + rest
	}
	folder, rest := text.SplitGlob(pattern)
	if rest != "/**" || folder == "" {
		return false
	}
	switch grant {
	case "libraries", "caches":
		return slices.ContainsFunc(toolchain.Stores(os.Getenv, nil), func(store string) bool { return fspath.Within(store, folder) || filepath.Dir(store) == folder }) ||
			strings.HasSuffix(folder, "/pkg/mod")
	case "toolchain":
		return slices.ContainsFunc([]string{"git", "make", "rg", "jq", "go", "node", "npm", "pnpm", "bun", "python3", "uv", "cargo", "mise"}, func(tool string) bool {
			program, err := exec.LookPath(tool)
			target, _ := filepath.EvalSymlinks(program)
			return err == nil && (fspath.Within(folder, program) || fspath.Within(folder, target))
		})
	}
	return false
}

func parse(source string) *yaml.Node { return (&config.File{Content: []byte(source)}).Outline() }

func names(list *yaml.Node) (all []string) {
	if list != nil && list.Kind == yaml.SequenceNode {
		for _, item := range list.Content {
			all = append(all, config.NameOf(item))
		}
	}
	return all
}

func removeItems(list *yaml.Node, isRemoved func(*yaml.Node) bool) {
	if list != nil && list.Kind == yaml.SequenceNode {
		list.Content = slices.DeleteFunc(list.Content, isRemoved)
	}
}

// removeEmpty drops the keys that are left with nothing, and the comments that were about the starter's own.
func removeEmpty(mapping *yaml.Node) {
	for pair := range slices.Chunk(slices.Clone(mapping.Content), 2) {
		key, value := pair[0], pair[1]
		if value.Kind == yaml.MappingNode {
			removeEmpty(value)
		}
		if value.Kind != yaml.ScalarNode && len(value.Content) == 0 && key.Value != "unconfined" {
			config.RemoveKeys(mapping, key.Value)
		}
		if key.Value == "secrets" {
			key.HeadComment = ""
		}
	}
}
