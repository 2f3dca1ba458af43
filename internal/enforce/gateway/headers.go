package gateway

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// toolSchemas holds the input schema of each tool that a remote server has listed.
type toolSchemas struct{ byName sync.Map }

func (t *toolSchemas) note(tools []json.RawMessage) {
	for _, listed := range tools {
		tool := parseObject(listed)
		t.byName.Store(tool.text("name"), tool.object("inputSchema"))
	}
}

// mirror repeats parts of a request in its headers, as the revisions with no handshake demand so that proxies can route it.
func (t *toolSchemas) mirror(request *jsonrpc.Request, header http.Header) {
	params := parseObject(request.Params)
	header.Set(versionHeader, params.object("_meta").text(mcp.MetaKeyProtocolVersion))
	header.Set("Mcp-Method", request.Method)
	if name := cmp.Or(params.text("name"), params.text("uri")); name != "" {
		header.Set("Mcp-Name", headerValue(name))
	}
	if schema, isListed := t.byName.Load(params.text("name")); isListed && request.Method == "tools/call" {
		mirrorArguments(schema.(object), params.object("arguments"), header)
	}
}

func mirrorArguments(schema, arguments object, header http.Header) {
	properties := schema.object("properties")
	for name, value := range arguments {
		property := properties.object(name)
		switch suffix := property.text("x-mcp-header"); {
		case value[0] == '{':
			mirrorArguments(property, parseObject(value), header)
		case suffix == "" || string(value) == "null":
		case value[0] == '"':
			header.Set("Mcp-Param-"+suffix, headerValue(decoded[string](value)))
		default:
			header.Set("Mcp-Param-"+suffix, string(value))
		}
	}
}

// headerValue encodes a text that a header would not carry as it is.
func headerValue(value string) string {
	const start, end = "=?base64?", "?="
	if strings.TrimSpace(value) == value && !strings.HasPrefix(value, start) && !strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r > '~' }) {
		return value
	}
	return start + base64.StdEncoding.EncodeToString([]byte(value)) + end
}
