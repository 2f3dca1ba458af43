// Package rebac implements relation-based access control for agents: a subject
// has a relation on an object, and has nothing until it is granted.
//
// A [Set] holds one subject's permissions and resolves questions against them.
// The scope rules, on [Caller], say which permissions a session, contact or
// command calls for. The package does no I/O.
//
// What it exports keeps working in later releases. A struct may gain fields, so
// name them in a literal.
package rebac

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Relation is a kind of access.
type Relation string

// The relations. Member is Remit's addition: it gives an agent what its team holds.
const (
	Admin              Relation = "admin"
	Use                Relation = "use"
	Execute            Relation = "execute"
	Access             Relation = "access"
	Modify             Relation = "modify"
	WriteContacts      Relation = "write_contacts"
	ReadOwnContacts    Relation = "read_own_contacts"
	ReadTaggedContacts Relation = "read_tagged_contacts"
	ReadContact        Relation = "read_contact"
	View               Relation = "view"
	Member             Relation = "member"
)

// Type is the type of a subject or object.
type Type string

// The object types.
const (
	System     Type = "system"
	Group      Type = "group"
	Tool       Type = "tool"
	ToolGroup  Type = "toolgroup"
	Executable Type = "executable"
	Session    Type = "session"
	Contact    Type = "contact"
	Agent      Type = "agent"
	Cron       Type = "cron"
	Trigger    Type = "trigger"
	Team       Type = "team"
)

var (
	relations = []Relation{
		Admin, Use, Execute, Access, Modify, WriteContacts, ReadOwnContacts, ReadTaggedContacts, ReadContact, View, Member,
	}
	types = []Type{System, Group, Tool, ToolGroup, Executable, Session, Contact, Agent, Cron, Trigger, Team}
)

// ParseRelation returns the relation of that name.
func ParseRelation(name string) (Relation, error) {
	if !slices.Contains(relations, Relation(name)) {
		return "", fmt.Errorf("unknown relation %q: use %s", name, list(relations))
	}
	return Relation(name), nil
}

// Entity is a subject or an object. An object's ID may end in the wildcard "*".
type Entity struct {
	Type Type
	ID   string
}

// ParseEntity reads "type:id", split at the first colon.
func ParseEntity(text string) (Entity, error) {
	typeName, id, found := strings.Cut(text, ":")
	if !found {
		return Entity{}, fmt.Errorf("%q is not of the form type:id, where type is one of %s", text, list(types))
	}
	entity := Entity{Type(typeName), id}
	return entity, entity.validate()
}

func (e Entity) validate() error {
	switch {
	case !slices.Contains(types, e.Type):
		return fmt.Errorf("unknown type %q: use %s", e.Type, list(types))
	case e.ID == "":
		return fmt.Errorf("%q has an empty id", e)
	case strings.ContainsFunc(e.ID, unicode.IsControl):
		return fmt.Errorf("%q contains a control character", e)
	case strings.Contains(strings.TrimSuffix(e.ID, "*"), "*"):
		return fmt.Errorf("invalid wildcard in %q: only a single * at the end is allowed", e)
	case e.Type == ToolGroup && !e.IsPattern() && ToolsInGroup(e.ID) == nil:
		return fmt.Errorf("unknown tool group %q: use %s", e.ID, list(ToolGroups()))
	}
	return nil
}

// ParseSubject reads "agent:ID" or "team:ID".
func ParseSubject(text string) (Entity, error) {
	subject, err := ParseEntity(text)
	if err != nil {
		return Entity{}, err
	}
	if subject.Type != Agent && subject.Type != Team || subject.IsPattern() {
		return Entity{}, fmt.Errorf("%q cannot be a subject: use agent:ID or team:ID, with no wildcard", text)
	}
	return subject, nil
}

// IsPattern reports whether the ID ends in the wildcard.
func (e Entity) IsPattern() bool { return strings.HasSuffix(e.ID, "*") }

// String returns "type:id".
func (e Entity) String() string { return string(e.Type) + ":" + e.ID }

// MarshalText writes "type:id".
func (e Entity) MarshalText() ([]byte, error) { return []byte(e.String()), nil }

// UnmarshalText reads what MarshalText wrote. Unlike [ParseEntity] it accepts
// any ID, since a record may name a program or tool that no one could grant.
func (e *Entity) UnmarshalText(text []byte) error {
	typeName, id, found := strings.Cut(string(text), ":")
	if !found {
		return fmt.Errorf("%q is not of the form type:id", text)
	}
	*e = Entity{Type(typeName), id}
	return nil
}

// Permission is a relation on an object: what a subject holds, or is asked for.
type Permission struct {
	Relation Relation
	Object   Entity
}

// On returns the permission to have this relation on the given object.
func (r Relation) On(objectType Type, id string) Permission {
	return Permission{r, Entity{objectType, id}}
}

// Superadmin returns the permission that passes every check.
func Superadmin() Permission { return Admin.On(System, "*") }

// ParsePermission reads a relation and an object. It does not ask whether the
// two make sense together; [Permission.Validate] does.
func ParsePermission(relation, object string) (Permission, error) {
	parsed, err := ParseRelation(relation)
	if err != nil {
		return Permission{}, err
	}
	entity, err := ParseEntity(object)
	return Permission{parsed, entity}, err
}

// String returns "relation type:id".
func (p Permission) String() string { return string(p.Relation) + " " + p.Object.String() }

// MarshalText writes "relation type:id".
func (p Permission) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (p *Permission) UnmarshalText(text []byte) error {
	relation, object, _ := strings.Cut(string(text), " ")
	p.Relation = Relation(relation)
	return p.Object.UnmarshalText([]byte(object))
}

func list[Name ~string](names []Name) string {
	words := make([]string, len(names))
	for i, name := range names {
		words[i] = string(name)
	}
	return strings.Join(words, ", ")
}
