package rebac

import "slices"

// Requirement is met by holding any one of its permissions; the first is the
// one to name in a denial. An empty Requirement is always met.
type Requirement []Permission

// Caller is an agent at work in a session. Its methods are the scope rules:
// each returns what the caller must hold in order to do something.
type Caller struct {
	Agent       string
	SessionName string
	SessionKey  string
}

// AccessSession is what reading or sending to a session, given by name or key, requires.
func (c Caller) AccessSession(session string) Requirement { return c.onSession(Access, session) }

// ModifySession is what resetting, deleting or renaming a session requires.
func (c Caller) ModifySession(session string) Requirement { return c.onSession(Modify, session) }

func (c Caller) onSession(relation Relation, session string) Requirement {
	if session != "" && (session == c.SessionName || session == c.SessionKey) {
		return nil
	}
	return Requirement{relation.On(Session, session)}
}

// ContactInfo is what the scope rules need to know of a contact.
type ContactInfo struct {
	ID   string
	Tags []string
	// Agents are the agents that own one of the contact's sessions.
	Agents []string
}

// ReadContact is what reading a contact requires.
func (c Caller) ReadContact(contact ContactInfo) Requirement {
	anyOf := Requirement{ReadContact.On(Contact, contact.ID), WriteContacts.On(System, "*")}
	if slices.Contains(contact.Agents, c.Agent) {
		anyOf = append(anyOf, ReadOwnContacts.On(System, "*"))
	}
	return append(anyOf, onEach(ReadTaggedContacts, System, contact.Tags)...)
}

// WriteContacts is what creating, approving or blocking a contact requires.
func (Caller) WriteContacts() Requirement { return Requirement{WriteContacts.On(System, "*")} }

// ViewAgent is what seeing an agent's details requires.
func (c Caller) ViewAgent(agent string) Requirement {
	if agent != "" && agent == c.Agent {
		return nil
	}
	return Requirement{View.On(Agent, agent)}
}

// TouchOwned is what seeing or changing a cron job or trigger requires. One
// with no owner is the superadmin's alone.
func (c Caller) TouchOwned(owner string) Requirement {
	if owner != "" && owner == c.Agent {
		return nil
	}
	return Requirement{Superadmin()}
}

// Command is one run of a host application's command line.
type Command struct {
	// Group is the command group, with a dot between levels: "whatsapp.group".
	Group      string
	Subcommand string
	// Operand is the first operand, which names the session or agent acted on.
	Operand string
}

var (
	adminGroups = []string{
		"daemon", "agents", "contacts", "routes", "settings", "channels", "heartbeat", "matrix", "whatsapp.group", "service",
	}
	openGroups = []string{"sessions", "media", "react", "tools", "transcribe", "video", "whatsapp.dm"}
	// Anyone may run these; what they touch is then subject to TouchOwned.
	resourceGroups = []string{"cron", "triggers"}

	sessionAccessCommands = []string{"send", "ask", "answer", "execute", "inform", "read", "info"}
	sessionModifyCommands = []string{"reset", "delete", "rename", "set-model", "set-thinking", "set-ttl", "extend", "keep"}
	contactWriteCommands  = []string{"add", "approve", "block"}
)

func isRaviGroup(name string) bool {
	return slices.Contains(adminGroups, name) || slices.Contains(openGroups, name) || slices.Contains(resourceGroups, name)
}

// RunCommand returns the requirements of a command, all of which must be met.
// A group that is not known to be open is an admin group.
func (c Caller) RunCommand(command Command) []Requirement {
	var all []Requirement
	switch {
	case command.Group == "permissions":
		all = append(all, Requirement{Superadmin()})
	case !slices.Contains(openGroups, command.Group) && !slices.Contains(resourceGroups, command.Group):
		anyOf := Requirement{Execute.On(Group, command.Group)}
		if command.Subcommand != "" {
			anyOf = append(anyOf, Execute.On(Group, command.Group+"_"+command.Subcommand))
		}
		all = append(all, anyOf)
	}
	if further := c.onTarget(command); further != nil {
		all = append(all, further)
	}
	return all
}

func (c Caller) onTarget(command Command) Requirement {
	switch {
	case command.Group == "contacts" && slices.Contains(contactWriteCommands, command.Subcommand):
		return c.WriteContacts()
	case command.Operand == "":
		return nil
	case command.Group == "sessions" && slices.Contains(sessionAccessCommands, command.Subcommand):
		return c.AccessSession(command.Operand)
	case command.Group == "sessions" && slices.Contains(sessionModifyCommands, command.Subcommand):
		return c.ModifySession(command.Operand)
	case command.Group == "agents" && command.Subcommand == "show":
		return c.ViewAgent(command.Operand)
	default:
		return nil
	}
}
