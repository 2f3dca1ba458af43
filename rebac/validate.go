package rebac

import (
	"errors"
	"fmt"
	"slices"
)

// MistakeError reports a permission that no check would ever ask for.
type MistakeError struct {
	Reason string
	// Meant is the permission that was probably intended.
	Meant Permission
}

func (e *MistakeError) Error() string { return e.Reason }

// Validate reports whether p is worth granting. A relation paired with the
// wrong kind of object gives a [*MistakeError].
func (p Permission) Validate() error {
	err := p.firstFault()
	if mistake, isMistake := errors.AsType[*MistakeError](err); isMistake {
		// The correction of one mistake can hold another, as that of "use group:git" does.
		if further, isMistake := errors.AsType[*MistakeError](mistake.Meant.firstFault()); isMistake {
			mistake.Meant = further.Meant
		}
	}
	return err
}

func (p Permission) firstFault() error {
	if _, err := ParseRelation(string(p.Relation)); err != nil {
		return err
	}
	if err := p.Object.validate(); err != nil {
		return err
	}
	id := p.Object.ID
	switch {
	case p.Relation == Execute && p.Object.Type == System:
		return &MistakeError{"commands are checked as group:NAME, not system:NAME", Execute.On(Group, id)}
	case p.Relation == Admin && p.Object.Type == System && id != "*":
		return &MistakeError{"admin only works with system:*", Execute.On(Group, id)}
	case p == Execute.On(Group, id) && isProgram(id) && !isRaviGroup(id):
		return &MistakeError{id + " is a program, not a command group", Execute.On(Executable, id)}
	case p == Execute.On(Executable, id) && isRaviGroup(id) && !isProgram(id):
		return &MistakeError{id + " is a command group, not a program", Execute.On(Group, id)}
	case (p.Relation == WriteContacts || p.Relation == ReadOwnContacts) && p.Object != Entity{System, "*"}:
		return &MistakeError{string(p.Relation) + " only works with system:*", p.Relation.On(System, "*")}
	case p.Relation == Member && p.Object.Type == Team && p.Object.IsPattern():
		return fmt.Errorf("%q: a membership names one team, with no wildcard", p.Object)
	}
	fitting := relationsOn(p.Object.Type)
	if slices.Contains(fitting, p.Relation) {
		return nil
	}
	reason := fmt.Sprintf("%s does not apply to %s objects, which take %s", p.Relation, p.Object.Type, list(fitting))
	switch {
	case p.Relation == Admin:
		reason = "admin only works with system:*"
	case p.Relation == ReadTaggedContacts:
		return &MistakeError{"a tag is written system:TAG", ReadTaggedContacts.On(System, id)}
	case p.Object.Type == System:
		// Suggesting admin here would turn a slip into a superadmin.
		return &MistakeError{reason, p.Relation.On(usualType(p.Relation), id)}
	}
	return &MistakeError{reason, Permission{fitting[0], p.Object}}
}

// relationsOn lists the relations that apply to a type, the usual one first.
func relationsOn(objectType Type) []Relation {
	switch objectType {
	case System:
		return []Relation{Admin, WriteContacts, ReadOwnContacts, ReadTaggedContacts}
	case Group, Executable:
		return []Relation{Execute}
	case Tool, ToolGroup:
		return []Relation{Use}
	case Session:
		return []Relation{Access, Modify}
	case Contact:
		return []Relation{ReadContact}
	case Agent:
		return []Relation{View}
	case Team:
		return []Relation{Member, Access, Modify, View, Use, Execute}
	default:
		// Ownership governs cron jobs and triggers. Relations on them are the host application's to check.
		return []Relation{Access, Modify, View, Use, Execute}
	}
}

func usualType(relation Relation) Type {
	return types[slices.IndexFunc(types, func(t Type) bool { return slices.Contains(relationsOn(t), relation) })]
}

func isProgram(name string) bool {
	otherPrograms := []string{"bash", "sh", "rm", "curl", "wget", "ssh", "docker", "sudo", "gh", "service", "cron"}
	// "test" is also one of Remit's own commands.
	return name != "test" && (slices.Contains(safeExecutables, name) || slices.Contains(otherPrograms, name))
}
