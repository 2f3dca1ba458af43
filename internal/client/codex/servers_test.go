package codex

import (
	"slices"
	"testing"
)

func FuzzWrappingKeepsEachCommand(f *testing.F) {
	f.Add("\ufeff# ours\r\n[mcp_servers.a]\r\ncommand = 'npx' # why\r\nargs = [\r\n  \"-y\", # yes\r\n  \"x\",\r\n]\r\n[mcp_servers.a.env]\r\ncommand = \"v\"\r\n")
	f.Add("[mcp_servers.\"b\"]\n  command = \"b\"\n[mcp_servers.c]\ncommand = \"c\"\nargs = []\n[mcp_servers.web]\nurl = \"u\"")
	f.Add("[mcp_servers]\na = { args = [\"-y\", \"x\"], command = \"npx\" }\nb.command = \"b\"\nc = {command = \"c\"}\n")
	f.Fuzz(func(t *testing.T, content string) {
		file := new(tomlServers)
		if file.parse(content) != nil {
			return
		}
		command := func(i int) []string {
			return append([]string{file.Servers()[i].Program}, file.Servers()[i].Arguments...)
		}
		gateway := []string{"remit", "mcp", "--"}
		for i, server := range file.Servers() {
			own := command(i)
			if server.Program == "" || file.Wrap(server.Name, gateway[0], gateway[1:]) != nil {
				continue
			}
			wrapped := command(i)
			if err := file.Unwrap(server.Name, len(gateway)-1); err != nil ||
				!slices.Equal(wrapped, slices.Concat(gateway, own)) || !slices.Equal(command(i), own) {
				t.Errorf("%v: %q became %q, then %q", err, own, wrapped, command(i))
			}
		}
	})
}
