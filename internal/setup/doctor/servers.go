package doctor

import (
	"fmt"
	"os/exec"

	"example.com/remit/internal/setup/install"
)

// examineServers says what governs each of the project's MCP servers.
func (r *Report) examineServers(client *install.Client, entry install.Entry, agent string) {
	servers, err := client.Servers(r.Project)
	if err != nil {
		r.add(Warn, client.Name, "its MCP servers were not examined: "+err.Error(), "")
	}
	for _, server := range servers {
		subject := fmt.Sprintf("the MCP server %q", server.Name)
		var obstacle string
		if server.Remote != nil {
			obstacle = server.Obstacle()
		} else if server.Gateway == nil && server.IsTracked() && !client.HasLauncher() {
			obstacle = "git tracks " + server.File
		}
		switch gateway := server.Gateway; {
		case server.ByHand:
			r.add(OK, client.Name, subject+" is behind a gateway that you set up", "")
		case server.Command == nil && server.Remote == nil:
		case obstacle != "" && gateway != nil:
			r.add(Warn, client.Name, subject+" may not work behind the gateway, since "+obstacle, client.Reinstall(agent))
		case obstacle != "" && server.Remote != nil && server.IsBrowser():
			r.add(Warn, client.Name, server.LeftToTheHook(obstacle)+", and nothing checks which host its pages are on", "have the client start it, and install again")
		case obstacle != "":
			r.add(Warn, client.Name, server.LeftToTheHook(obstacle), "")
		case gateway == nil && entry.Prefix != "" && server.Remote == nil:
			r.add(OK, client.Name, fmt.Sprintf("%s is put behind the gateway as it starts, as tool:mcp__%s__*", subject, server.PolicyName()), "")
		case gateway == nil:
			r.add(Warn, client.Name, subject+" is not behind the gateway, so only the hook judges its calls", client.Reinstall(agent))
		case gateway.Agent != agent || gateway.Home != entry.Hook.Home:
			r.add(Warn, client.Name, subject+" has a gateway with another agent or home than the hook's, so both judge its calls", client.Reinstall(agent))
		case !isProgram(gateway.Program):
			r.add(Fail, client.Name, subject+" cannot start: "+gateway.Program+" is gone", client.Reinstall(agent))
		default:
			r.add(OK, client.Name, fmt.Sprintf("%s is behind the gateway, as tool:mcp__%s__*", subject, server.PolicyName()), "")
		}
		if warning := server.Warning(); warning != "" {
			r.add(Warn, client.Name, warning, "remove that option")
		}
	}
}

func isProgram(path string) bool {
	_, err := exec.LookPath(path)
	return err == nil
}
