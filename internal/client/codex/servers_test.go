package codex

import (
	"fmt"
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

func FuzzWrappingKeepsEachURL(f *testing.F) {
	f.Add("\ufeff[mcp_servers.a]\r\nurl = 'u' # why\r\nbearer_token_env_var = \"T\"\r\n[ mcp_servers.a . \"http_headers\" ]\r\nX-Key = 'k'\r\n[other]\r\nx = 1")
	f.Add("[mcp_servers]\na = { env_http_headers = {X = 'V'}, url = \"u\", required = true }\nb.url = \"u\"\nb.http_headers.X = '''\nk'''\n")
	f.Fuzz(func(t *testing.T, content string) {
		t.Setenv(folderVariable, "/nonexistent")
		file := new(tomlServers)
		if file.parse(content) != nil {
			return
		}
		before := fmt.Sprint(entriesIn(content))
		for _, server := range file.Servers() {
			if server.Remote == nil || server.Remote.Obstacle != "" || file.WrapRemote(server.Name, "remit", []string{"mcp"}) != nil {
				continue
			}
			wrapped := file.content
			if err := file.UnwrapRemote(server.Name); err != nil || fmt.Sprint(entriesIn(file.content)) != before {
				t.Errorf("%v: it became\n%s\nand then\n%s", err, wrapped, file.content)
			}
		}
	})
}
