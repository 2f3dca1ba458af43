package rebac

import (
	"fmt"
	"slices"
)

var toolGroups = []struct {
	name  string
	tools []string
}{
	{"read-only", []string{"Read", "Glob", "Grep", "WebFetch", "WebSearch", "LSP", "ToolSearch"}},
	{"write", []string{"Edit", "Write", "NotebookEdit"}},
	{"execute", []string{"Bash", "Task", "TaskOutput", "TaskStop"}},
	{"plan", []string{"EnterPlanMode", "ExitPlanMode", "AskUserQuestion", "TodoWrite"}},
	{"teams", []string{"TeamCreate", "TeamDelete", "SendMessage"}},
	{"navigate", []string{"EnterWorktree", "Skill"}},
}

var safeExecutables = []string{
	"ls", "cat", "head", "tail", "find", "mkdir", "cp", "mv", "touch", "stat", "file", "wc", "sort", "uniq", "tee",
	"git", "grep", "rg", "awk", "sed", "diff", "jq", "yq", "cut", "tr", "xargs",
	"node", "npm", "npx", "bun", "bunx", "yarn", "pnpm", "tsx", "ts-node",
	"python", "python3", "pip", "pip3", "poetry", "uv", "make", "cargo", "go", "rustc", "gcc", "g++", "clang",
	"jest", "vitest", "pytest", "mocha", "eslint", "prettier", "biome", "ruff", "black",
	"echo", "printf", "date", "pwd", "whoami", "which", "env", "dirname", "basename", "realpath",
	"true", "false", "test", "[", "ravi",
}

// Tools returns the names of the 23 SDK tools.
func Tools() []string {
	var tools []string
	for _, group := range toolGroups {
		tools = append(tools, group.tools...)
	}
	return tools
}

// ToolGroups returns the names of the tool groups.
func ToolGroups() []string {
	names := make([]string, len(toolGroups))
	for i, group := range toolGroups {
		names[i] = group.name
	}
	return names
}

// ToolsInGroup returns the members of a tool group, or nil if there is no such group.
func ToolsInGroup(name string) []string {
	for _, group := range toolGroups {
		if group.name == name {
			return slices.Clone(group.tools)
		}
	}
	return nil
}

// groupOfTool finds the one group that an SDK tool belongs to.
func groupOfTool(tool string) (string, bool) {
	for _, group := range toolGroups {
		if slices.Contains(group.tools, tool) {
			return group.name, true
		}
	}
	return "", false
}

// Templates returns the names that [Template] accepts.
func Templates() []string {
	return []string{"sdk-tools", "all-tools", "tool-groups", "safe-executables", "full-access"}
}

// Template returns the permissions of a preset.
func Template(name string) ([]Permission, error) {
	switch name {
	case "sdk-tools":
		return onEach(Use, Tool, Tools()), nil
	case "all-tools":
		return []Permission{Use.On(Tool, "*")}, nil
	case "tool-groups":
		return onEach(Use, ToolGroup, ToolGroups()), nil
	case "safe-executables":
		return onEach(Execute, Executable, safeExecutables), nil
	case "full-access":
		return []Permission{Use.On(Tool, "*"), Execute.On(Executable, "*")}, nil
	default:
		return nil, fmt.Errorf("unknown template %q: use %s", name, list(Templates()))
	}
}

func onEach(relation Relation, objectType Type, ids []string) []Permission {
	permissions := make([]Permission, len(ids))
	for i, id := range ids {
		permissions[i] = relation.On(objectType, id)
	}
	return permissions
}
