package policy

import "example.com/remit/rawx"

// ToolClass is a policy file's own directory entry for a tool of an MCP server.
type ToolClass struct {
	Server string `json:"server"`
	// Tool is a name with an optional trailing "*".
	Tool string `json:"tool"`
	// Endpoint is what the tool needs on the server itself.
	Endpoint rawx.Capabilities `json:"endpoint,omitempty"`
	// Paths and URLs map an argument to what is needed on whatever it names.
	Paths map[string]rawx.Capabilities `json:"paths,omitempty"`
	URLs  map[string]rawx.Capabilities `json:"urls,omitempty"`
}
