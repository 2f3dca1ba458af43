package compose

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/policy"
)

// privileges are the keys of a service, or of its build, that can give a container the machine.
const privileges = "privileged cap_add devices device_cgroup_rules security_opt pid userns_mode volumes_from use_api_socket provider ssh entitlements"

// entries returns a mapping, whatever its keys are, or nil.
func entries(node any) map[string]any {
	found, _ := node.(map[string]any)
	if loose, is := node.(map[any]any); is {
		found = map[string]any{}
		for key, value := range loose {
			found[fmt.Sprint(key)] = value
		}
	}
	return found
}

// items returns the values of a list or of a mapping, or else the one value.
func items(node any) (values []any) {
	if list, is := node.([]any); is || node == nil {
		return list
	}
	mapping := entries(node)
	if mapping == nil {
		return []any{node}
	}
	for _, key := range slices.Sorted(maps.Keys(mapping)) {
		values = append(values, mapping[key])
	}
	return values
}

// field returns a key of a node's long form, or the node itself in its short form.
func field(node any, key string) any {
	if mapping := entries(node); mapping != nil {
		return mapping[key]
	}
	return node
}

func (r *reader) document(node any) {
	top := entries(node)
	for _, included := range items(top["include"]) {
		r.include(field(included, "path"), entries(included)["project_directory"])
		r.use(effects.Read, items(entries(included)["env_file"])...)
	}
	for _, service := range items(top["services"]) {
		r.service(entries(service))
	}
	for _, source := range slices.Concat(items(top["secrets"]), items(top["configs"])) {
		r.use(effects.Read.Below(policy.Tree{}), entries(source)["file"])
	}
	for _, volume := range items(top["volumes"]) {
		options := entries(entries(volume)["driver_opts"])
		if kind := r.text(options["type"]); strings.Contains(r.text(options["o"]), "bind") {
			r.use(effects.Edit.Below(policy.Tree{}), options["device"])
		} else if options != nil && kind != "tmpfs" && kind != "nfs" {
			r.privilege("driver_opts")
		}
	}
}

func (r *reader) include(files, folder any) {
	inner := *r
	inner.isIncluded = true
	for i, file := range items(files) {
		name := r.path(r.text(file))
		if i == 0 {
			inner.base = cmp.Or(r.path(r.text(folder)), filepath.Dir(name))
		}
		inner.readFile(name)
	}
}

func (r *reader) service(service map[string]any) {
	build := entries(service["build"])
	for key := range strings.FieldsSeq(privileges) {
		for _, value := range slices.Concat(items(service[key]), items(build[key])) {
			if text := r.text(value); text != "false" && !strings.HasPrefix(text, "no-new-privileges") {
				r.privilege(key)
			}
		}
	}
	for _, hook := range slices.Concat(items(service["post_start"]), items(service["pre_stop"])) {
		r.service(entries(hook))
	}
	r.include(entries(service["extends"])["file"], nil)
	for _, volume := range items(service["volumes"]) {
		r.volume(volume)
	}
	for _, file := range slices.Concat(items(service["env_file"]), items(service["label_file"])) {
		r.use(effects.Read, field(file, "path"))
	}
	tree := effects.Read.Below(policy.Tree{})
	for _, watched := range items(entries(service["develop"])["watch"]) {
		r.use(tree, field(watched, "path"))
	}
	context := r.path(cmp.Or(r.text(field(service["build"], "context")), "."))
	if service["build"] != nil {
		r.touch(context, tree)
	}
	if file := r.text(build["dockerfile"]); filepath.IsAbs(file) {
		r.touch(file, effects.Read)
	} else if file != "" {
		r.touch(context+"/"+file, effects.Read)
	}
	for _, further := range items(build["additional_contexts"]) {
		name := r.text(further)
		if _, isList := build["additional_contexts"].([]any); isList {
			_, name, _ = strings.Cut(name, "=")
		}
		r.touch(r.path(name), tree)
	}
}

func (r *reader) volume(volume any) {
	var source string
	var isBind, isReadOnly bool
	if long := entries(volume); long != nil {
		source, isBind, isReadOnly = r.text(long["source"]), r.text(long["type"]) == "bind", r.text(long["read_only"]) == "true"
	} else if parts := strings.Split(r.text(volume), ":"); len(parts) > 1 {
		source, isReadOnly = parts[0], len(parts) > 2 && slices.Contains(strings.Split(parts[2], ","), "ro")
	}
	access := effects.Edit
	if isReadOnly {
		access = effects.Read
	}
	if isBind || strings.ContainsAny(source, "/~") || strings.HasPrefix(source, ".") {
		r.touch(r.path(source), access.Below(policy.Tree{}))
	}
}

func (r *reader) privilege(key string) {
	r.record.Execute(r.Dir, policy.InlineCode, key, "a compose file's "+key+" can give a container the machine")
}

func (r *reader) use(access effects.Access, names ...any) {
	for _, name := range names {
		if name != nil {
			r.touch(r.path(r.text(name)), access)
		}
	}
}

// path returns the absolute form of a name, which is cleaned before any link is followed, or "" for "".
func (r *reader) path(name string) string {
	switch rest, inHome := strings.CutPrefix(name, "~"); {
	case name == "":
		return ""
	case inHome:
		return filepath.Join(r.Getenv("HOME"), rest)
	case filepath.IsAbs(name):
		return name
	default:
		return filepath.Join(r.base, name)
	}
}
