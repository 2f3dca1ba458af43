package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/rebac"
)

// SuperadminID is the agent that the relations specification makes superadmin by its name alone.
const SuperadminID = "main"

// permissionSource turns one value in the file into the permissions that it stands for.
type permissionSource func(text string) ([]rebac.Permission, error)

func validated(permissions []rebac.Permission, err error) ([]rebac.Permission, error) {
	if err != nil {
		return nil, err
	}
	for _, permission := range permissions {
		err := permission.Validate()
		if mistake, isMistake := errors.AsType[*rebac.MistakeError](err); isMistake {
			return nil, fmt.Errorf("%w: move it to %ss", err, mistake.Meant.Object.Type)
		} else if err != nil {
			return nil, err
		}
	}
	return permissions, nil
}

func on(relation rebac.Relation, objectType rebac.Type) permissionSource {
	return func(id string) ([]rebac.Permission, error) {
		if bare, isPrefixed := strings.CutPrefix(id, string(objectType)+":"); isPrefixed {
			return nil, fmt.Errorf("the key already gives the type: write %q", bare)
		}
		return []rebac.Permission{relation.On(objectType, id)}, nil
	}
}

func template(name string) ([]rebac.Permission, error) {
	if err := oneOf("template", name, rebac.Templates()); err != nil {
		return nil, err
	}
	return rebac.Template(name)
}

// tool accepts any name that a client might give a tool, bar the likely slips.
func tool(name string) ([]rebac.Permission, error) {
	for _, known := range rebac.Tools() {
		if name != known && strings.EqualFold(name, known) {
			return nil, fmt.Errorf("tool names are case-sensitive: write %q", known)
		}
	}
	switch {
	case slices.Contains(rebac.ToolGroups(), name):
		return nil, fmt.Errorf("%s is a tool group: move it to toolgroups", name)
	case strings.ContainsAny(name, "(), "):
		return nil, fmt.Errorf("%q is not one tool's name: list each name alone, and narrow a tool with executables and grants", name)
	default:
		return on(rebac.Use, rebac.Tool)(name)
	}
}

// executable takes a program's name, or its path from the user's home or the file's folder.
func (r *reader) executable(name string) ([]rebac.Permission, error) {
	switch isPath := strings.Contains(name, "/"); {
	case filepath.IsAbs(name):
		name = filepath.Clean(name)
	case isPath && r.isFleet:
		return nil, fmt.Errorf("%q: in a fleet policy a program is a name or an absolute path, which may end in *", name)
	case strings.HasPrefix(name, "~/"):
		home, err := os.UserHomeDir()
		if err != nil {
			return nil, fmt.Errorf("expanding ~: %w", err)
		}
		name = filepath.Join(home, name[1:])
	case isPath:
		name = filepath.Join(filepath.Dir(r.path), name)
	case strings.ContainsAny(name, ", "):
		return nil, fmt.Errorf("%q is not one program's name: list each name alone, and narrow a program with never.commands", name)
	}
	return on(rebac.Execute, rebac.Executable)(name)
}

func contactScope(scope string) ([]rebac.Permission, error) {
	permission, err := ContactScope(scope)
	return []rebac.Permission{permission}, err
}

// ContactScope returns the permission that a value of contactScope stands for.
func ContactScope(scope string) (rebac.Permission, error) {
	switch tag, isTagged := strings.CutPrefix(scope, "tagged:"); {
	case scope == "all":
		return rebac.WriteContacts.On(rebac.System, "*"), nil
	case scope == "own":
		return rebac.ReadOwnContacts.On(rebac.System, "*"), nil
	case isTagged && tag != "":
		return rebac.ReadTaggedContacts.On(rebac.System, tag), nil
	default:
		return rebac.Permission{}, fmt.Errorf("unknown contact scope %q: use all, own or tagged:TAG", scope)
	}
}
