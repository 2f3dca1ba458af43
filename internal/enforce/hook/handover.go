package hook

import (
	"slices"

	"example.com/remit/internal/enforce/gateway/discovery"
	"example.com/remit/internal/governor"
)

// decide judges and logs a call, unless it is on its way to a gateway that will.
func (o options) decide(g *governor.Governor, request governor.Request) (governor.Ruling, error) {
	if len(request.Calls) != 1 || request.Calls[0].MCP == nil || o.policyFile != "" {
		return g.Enforce(request)
	}
	call := &request.Calls[0]
	gateways := discovery.OfClient(g.Home())
	i := slices.IndexFunc(gateways, func(gateway discovery.Gateway) bool {
		return gateway.Agent == o.agent && o.protocol.IsCallTo(gateway.Name, *call.MCP)
	})
	if i < 0 {
		return g.Enforce(request)
	}
	call.MCP.Server, call.MCP.Base = gateways[i].Server, call.Dir
	call.Tool = call.MCP.Name()
	return g.HandOver(request)
}
