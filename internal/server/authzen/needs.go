package authzen

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

// needs returns those of a question that is no tool call.
func (e evaluation) needs(caller rebac.Caller) ([]policy.Need, error) {
	if kind := rawx.Kind(e.Resource.Type); kind == rawx.Host || kind == rawx.Path || kind == rawx.Endpoint {
		need, err := accessNeed(e.Action.Name, kind, e.Resource.ID)
		return []policy.Need{need}, err
	}
	if strings.Contains(e.Resource.Type, ":") {
		return nil, fmt.Errorf("the resource's type %q holds a colon", e.Resource.Type)
	}
	permission, err := rebac.ParsePermission(e.Action.Name, e.Resource.Type+":"+e.Resource.ID)
	if err != nil {
		return nil, err
	}
	requirements, err := inScope(caller, permission, e.Resource.Properties)
	return policy.Relations(requirements...), err
}

func accessNeed(action string, kind rawx.Kind, id string) (policy.Need, error) {
	required, err := rawx.ParseCapabilities(strings.Split(action, ",")...)
	switch {
	case err != nil:
		return nil, err
	case kind == rawx.Endpoint:
		return policy.Access(required, rawx.Resource{Kind: kind, Name: id}), nil
	case kind == rawx.Path && !filepath.IsAbs(id):
		return nil, fmt.Errorf("the path %q is not absolute", id)
	case kind == rawx.Path:
		return governor.NeedOnPath(required, "/", id), nil
	case strings.Contains(id, "://"):
		return governor.NeedOnURL(required, id), nil
	default:
		host, err := rawx.ParseHost(id)
		return policy.Access(required, host), err
	}
}

// inScope returns what a permission requires by the scope rules of the relations specification.
func inScope(caller rebac.Caller, permission rebac.Permission, given properties) ([]rebac.Requirement, error) {
	const text, list = "a string", "a list of strings"
	var requirement rebac.Requirement
	var err error
	switch id, kind := permission.Object.ID, permission.Object.Type; {
	case permission == rebac.Execute.On(rebac.Group, id):
		command := rebac.Command{Group: id}
		if !given.has("subcommand") {
			command.Group, command.Subcommand, _ = strings.Cut(id, "_")
		}
		err = errors.Join(given.checkOnly("subcommand", "operand"), given.read("subcommand", text, &command.Subcommand), given.read("operand", text, &command.Operand))
		return caller.RunCommand(command), err
	case permission == rebac.Access.On(rebac.Session, id):
		requirement = caller.AccessSession(id)
	case permission == rebac.Modify.On(rebac.Session, id):
		requirement = caller.ModifySession(id)
	case permission == rebac.View.On(rebac.Agent, id):
		requirement = caller.ViewAgent(id)
	case permission == rebac.ReadContact.On(rebac.Contact, id):
		contact := rebac.ContactInfo{ID: id}
		err = errors.Join(given.read("tags", list, &contact.Tags), given.read("agents", list, &contact.Agents))
		requirement = caller.ReadContact(contact)
	case (kind == rebac.Cron || kind == rebac.Trigger) && given["owner"] != nil:
		var owner string
		err = given.read("owner", text, &owner)
		requirement = caller.TouchOwned(owner)
	default:
		requirement = rebac.Requirement{permission}
	}
	return []rebac.Requirement{requirement}, err
}
