// Package gateway stands between an MCP client and a server. It relays what it
// does not govern byte for byte, and puts the rest to the governor.
package gateway

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"example.com/remit/internal/governor"
)

// Gateway governs one server for one agent.
type Gateway struct {
	Governor *governor.Governor
	Agent    string
	// Server is one of [mcptools.Kinds], or the name that the policy knows another
	// server by. If it is empty, the name that the server gives itself decides.
	Server string

	// Command starts the server. Without one, the server is at URL and is sent Header.
	Command []string
	URL     string
	Header  http.Header
	// Wrapper, if set, is the command that Command is given to.
	Wrapper []string

	// Dir is the absolute working directory.
	Dir string
	// Timeout is how long a server that owes an answer may show no sign of life. With zero, the gateway waits as long as the client does.
	Timeout time.Duration
	// Stderr takes warnings, and the server's own stderr. It must be safe for concurrent use.
	Stderr io.Writer
}

// ServeStdio relays for one client until it leaves, ctx ends or the server fails.
// When it returns, the server and all that the server started are gone.
func (g *Gateway) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	return g.serve(ctx, clientLines(in, out))
}

// Bridge joins a client to the server at URL and judges nothing, until the client leaves.
func (g *Gateway) Bridge(ctx context.Context, in io.Reader, out io.Writer) error {
	server, err := g.dialRemote(ctx)
	if err != nil {
		return err
	}
	defer server.Close()
	pass := func(from, to mcp.Connection) {
		defer server.stop()
		for message, err := from.Read(ctx); err == nil; message, err = from.Read(ctx) {
			_ = to.Write(ctx, message) // As in [peer.send].
		}
	}
	client := clientLines(in, out)
	go pass(client, server)
	pass(server, client)
	return nil
}
