package importer

import (
	"errors"
	"fmt"
	"hash/fnv"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v4"

	"example.com/remit/internal/client/adapter"
	"example.com/remit/internal/state/config"
	"example.com/remit/internal/text"
	"example.com/remit/rawx"
)

// Translation is what becomes of one of a client's own rules.
type Translation struct {
	adapter.Rule
	// As is the rule in a policy's terms, and Obstacle why there are none.
	As, Obstacle string
}

// ClientRules returns a file with a client's rules added to an agent. It leaves out of the translations those that the file has already.
func ClientRules(file *config.File, agent string, rules []adapter.Rule) (*config.File, []Translation, error) {
	var translations []Translation
	edited, err := file.Edit(agent, func(body *yaml.Node) {
		for _, rule := range rules {
			t := Translation{Rule: rule}
			t.As, t.Obstacle = translate(rule)
			if t.As == "" {
				translations = append(translations, t)
				continue
			}
			alone, err := config.Parse(file.Path, []byte("agents:\n  a:\n    "+t.As))
			if problem, isProblem := errors.AsType[*config.Problem](err); isProblem {
				t.As, t.Obstacle = "", problem.Message
			} else {
				before := flatten(body)
				if config.Merge(body, config.ValueAt(alone.Outline(), "agents", "a")); reflect.DeepEqual(before, flatten(body)) {
					continue
				}
			}
			translations = append(translations, t)
		}
	})
	return edited, translations, err
}

func flatten(n *yaml.Node) []string {
	values := []string{n.Value}
	for _, child := range n.Content {
		values = append(values, flatten(child)...)
	}
	return values
}

func translate(rule adapter.Rule) (as, obstacle string) {
	listed := func(section, key, item string) (string, string) {
		return fmt.Sprintf("%s: {%s: %s}", section, key, text.YAMLList([]string{item})), ""
	}
	granted := func(kind, pattern string, allowed ...string) (string, string) {
		digest := fnv.New32a()
		fmt.Fprint(digest, kind, pattern, allowed)
		return fmt.Sprintf("grants:\n    - {id: imported-%08x, %s: {allow: %s}, allowed: %s}", digest.Sum32(), kind, text.YAMLList([]string{pattern}), text.YAMLList(allowed)), ""
	}
	switch effect, command := rule.Effect, strings.TrimSpace(rule.Command); {
	case effect == "":
		return "", "its decision is not one that the client defines"
	case command != "" && effect == adapter.Deny:
		return listed("never", "commands", command)
	case command != "" && effect == adapter.Ask:
		return listed("confirm", "commands", command)
	case command != "" && effect == adapter.Allow:
		return "", "Remit permits a command by what it touches, and not by its name"
	case rule.Host != "" && effect == adapter.Deny:
		return listed("never", "hosts", rule.Host)
	case rule.Host != "" && effect == adapter.Allow:
		return granted("hosts", rule.Host, "read")
	case rule.Path != "" && effect == adapter.Allow && rule.Access == rawx.Write:
		return granted("paths", rule.Path, "read", "write")
	case rule.Path != "" && effect == adapter.Allow:
		return granted("paths", rule.Path, "read")
	case rule.Path != "" && effect == adapter.Deny && rule.Access == rawx.Read:
		return listed("never", "paths", rule.Path)
	case rule.Path != "" && effect == adapter.Deny:
		return "", "`never` would forbid reading it too"
	case rule.Path != "" && effect == adapter.Ask && rule.Access == rawx.Write:
		return listed("confirm", "writes", rule.Path)
	case rule.Path != "" || rule.Host != "":
		return "", "`confirm` holds commands and writes alone"
	}
	return "", "it names no path, host or plain start of a command"
}
