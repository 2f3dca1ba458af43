package mcptools

import (
	"path"
	"slices"
	"strings"
)

// KindOfCommand returns the known server that a command line starts, or "".
func KindOfCommand(command []string) string {
	for _, word := range command {
		switch {
		case isPackage(word, "@playwright/mcp", "playwright-mcp", "mcp-server-playwright"):
			return Playwright
		case isPackage(word, "chrome-devtools-mcp", "chrome-devtools-mcp"):
			return DevTools
		case isPackage(word, "@modelcontextprotocol/server-filesystem", "mcp-server-filesystem"):
			return Filesystem
		}
	}
	return ""
}

// kindOfPlugin returns the browser that a client calls plugin_PLUGIN_SERVER, or else the name as it is.
func kindOfPlugin(server string) string {
	switch name := strings.ReplaceAll(server, "_", "-"); {
	case !strings.HasPrefix(name, "plugin-"):
		return server
	case strings.HasSuffix(name, "-"+Playwright):
		return Playwright
	case strings.HasSuffix(name, "-"+DevTools):
		return DevTools
	default:
		return server
	}
}

// isPackage reports whether a word is an npm package, a file of it, or one of its programs.
func isPackage(word, name string, programs ...string) bool {
	return word == name || strings.HasPrefix(word, name+"@") || strings.Contains(word, "node_modules/"+name+"/") ||
		slices.Contains(programs, path.Base(word))
}

// ProxyObstacle returns the option, if any, with which a browser's command line
// attaches to a running browser or chooses a proxy of its own.
func ProxyObstacle(command []string) string {
	attaching := []string{"cdpendpoint", "endpoint", "extension", "browserurl", "wsendpoint", "autoconnect"}
	for _, word := range command {
		option, _, _ := strings.Cut(word, "=")
		name := strings.ToLower(strings.ReplaceAll(option, "-", ""))
		if strings.HasPrefix(word, "--") && slices.Contains(attaching, name) || option == "-u" || option == "-w" ||
			strings.Contains(word, "--proxy") || strings.Contains(word, "--no-proxy-server") {
			return option
		}
	}
	return ""
}

// ServerNamed returns the Server of calls to a server that gives itself this name.
func ServerNamed(name string) string {
	switch name {
	case "Playwright":
		return Playwright
	case "chrome_devtools":
		return DevTools
	case "secure-filesystem-server":
		return Filesystem
	}
	// No two underscores stay together, or "github__x" would fall under mcp__github__*.
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '-' && r != '.'
	}), "_")
}
