// Package starter writes a first policy file, and shortens the long one that earlier versions wrote.
package starter

import "example.com/remit/internal/text"

// Options are what a file has besides the preset.
type Options struct {
	// Browser is set if one of the project's MCP servers drives a browser.
	Browser bool
	// IsUsers is set for the user's own file, which governs every project.
	IsUsers bool
}

const (
	projectHeading = "# What the coding agent may do in this project. It is the same on every machine, so commit it.\n"
	userHeading    = "# What a coding agent may do in every project. ./ is the project at hand, and no project's file lifts a `never` here.\n"
	syncHeading    = "# An edit takes effect when you run: remit permissions sync\n"

	settings = `    preset: coding # work in the project, keep secrets, ask before what cannot be undone. See: remit explain coding
    mode: ask # you are asked about what is not granted. enforce: it is refused. observe: it is only logged
    sandbox: auto # shell commands run in Remit's sandbox, or else in the client's own

    # Added to the preset's: read, write, action (run the project's code) and execute (run code that the agent supplies).
    # For example: - {id: docs, hosts: {allow: [docs.example.com]}, allowed: [read]}
    grants:
`
	browser = `      - id: browser # add the sites that it may use; shell commands can reach them too
        hosts: {allow: [localhost, 127.0.0.1]}
        allowed: [read, write, action]
`
	restrictions = `
    never: # refused in every mode, whatever the grants say
      paths: []
    confirm: # permitted, but you say yes each time
      commands: []
`
)

// Policy returns a first policy file.
func Policy(agent string, options Options) []byte {
	content := projectHeading
	if options.IsUsers {
		content = userHeading
	}
	content += syncHeading + "agents:\n  " + text.YAMLScalar(agent) + ":\n" + settings
	if options.Browser {
		content += browser
	}
	return []byte(content + restrictions)
}
