package doctor

import (
	"fmt"
	"os/exec"

	"example.com/remit/internal/analysis/mcptools"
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
		switch gateway := server.Gateway; {
		case server.ByHand:
			r.add(OK, client.Name, subject+" is behind a gateway that you set up", "")
		case server.Command == nil && !mcptools.IsBrowser(server.PolicyName()):
			r.add(OK, client.Name, subject+" is reached by URL, and the hook judges its calls", "")
		case server.Command == nil:
			r.add(Warn, client.Name, subject+" is reached by URL, so nothing checks which host its pages are on", "have the client start it, and install again")
		case gateway == nil && entry.Prefix != "":
			r.add(OK, client.Name, fmt.Sprintf("%s is put behind the gateway as it starts, as tool:mcp__%s__*", subject, server.PolicyName()), "")
		case gateway == nil && server.IsTracked() && !client.HasLauncher():
			r.add(Warn, client.Name, subject+" is not behind the gateway, since git tracks "+server.File+", so only the hook judges its calls", "")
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
