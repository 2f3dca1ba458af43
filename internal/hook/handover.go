package hook

import (
	"slices"
	"strings"

	"example.com/remit/internal/directory/mcptools"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/presence"
)

// decide judges and logs a call, unless it is on its way to a gateway that will.
func (o options) decide(g *governor.Governor, request governor.Request) (governor.Ruling, error) {
	if len(request.Calls) != 1 || request.Calls[0].MCP == nil || o.policyFile != "" {
		return g.Enforce(request)
	}
	call := &request.Calls[0]
	gateways := presence.OfClient(g.Home())
	i := slices.IndexFunc(gateways, func(gateway presence.Gateway) bool {
		return gateway.Agent == o.agent && o.client.isCallTo(gateway.Name, *call.MCP)
	})
	if i < 0 {
		return g.Enforce(request)
	}
	call.MCP.Server, call.MCP.Base = gateways[i].Server, call.Dir
	call.Tool = call.MCP.Name()
	return g.HandOver(request)
}

// isCallTo reports whether a call is surely to the server of this name. In
// mcp__a__b__c, the server may as well be another that is named a__b.
func (c client) isCallTo(name string, call mcptools.Call) bool {
	respelt := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '-' && c.keepsHyphens {
			return r
		}
		return '_'
	}, name)
	return (call.Server == name || call.Server == respelt && !c.keepsNames) && !strings.Contains("_"+call.Tool, "__")
}
