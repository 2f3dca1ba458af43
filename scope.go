package remit

import (
	"strings"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/policy"
	"example.com/remit/rebac"
)

// Can decides whether the caller holds a relation.
func (g *Governor) Can(caller Caller, permission rebac.Permission) (Decision, error) {
	return g.require(caller, permission.String(), rebac.Requirement{permission})
}

// AccessSession decides whether the caller may read or send to a session, given by name or key.
func (g *Governor) AccessSession(caller Caller, session string) (Decision, error) {
	return g.require(caller, "access session:"+session, caller.scope.AccessSession(session))
}

// ModifySession decides whether the caller may reset, delete or rename a session.
func (g *Governor) ModifySession(caller Caller, session string) (Decision, error) {
	return g.require(caller, "modify session:"+session, caller.scope.ModifySession(session))
}

// ReadContact decides whether the caller may read a contact.
func (g *Governor) ReadContact(caller Caller, contact rebac.ContactInfo) (Decision, error) {
	return g.require(caller, "read contact:"+contact.ID, caller.scope.ReadContact(contact))
}

// WriteContacts decides whether the caller may create, approve or block contacts.
func (g *Governor) WriteContacts(caller Caller) (Decision, error) {
	return g.require(caller, "write contacts", caller.scope.WriteContacts())
}

// ViewAgent decides whether the caller may see an agent's details.
func (g *Governor) ViewAgent(caller Caller, agent string) (Decision, error) {
	return g.require(caller, "view agent:"+agent, caller.scope.ViewAgent(agent))
}

// TouchOwned decides whether the caller may see or change a cron job or a
// trigger, whose owner is the given agent or, if that is empty, no one.
func (g *Governor) TouchOwned(caller Caller, object rebac.Entity, owner string) (Decision, error) {
	return g.require(caller, "touch "+object.String(), caller.scope.TouchOwned(owner))
}

// RunCommand decides whether the caller may run one of the host application's commands.
func (g *Governor) RunCommand(caller Caller, command rebac.Command) (Decision, error) {
	return g.require(caller, strings.TrimSpace(command.Group+" "+command.Subcommand), caller.scope.RunCommand(command)...)
}

// require decides whether the caller meets every requirement. The question is for the log.
func (g *Governor) require(caller Caller, question string, requirements ...rebac.Requirement) (Decision, error) {
	return g.ask(caller, analysis.Input{Command: question}, policy.Relations(requirements...)...)
}
