package launcher

import (
	"example.com/remit/internal/client/adapter"
	"example.com/remit/internal/governor"
)

// OfferSandbox tells a shell call's request which sandbox can hold it under a client in a project.
// The project is empty for a hook that was given its agent.
func OfferSandbox(request *governor.Request, _ *adapter.Client, _ string) {
	request.CanConfine = true
}
