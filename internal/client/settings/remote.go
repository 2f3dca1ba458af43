package settings

import (
	"maps"
	"slices"
	"strings"
)

// Remote is how a client reaches a server by URL.
type Remote struct {
	// URL is as it is written, with its variables.
	URL string
	// Headers are the names of those that the entry sets.
	Headers []string
	// UsesOAuth is set if the entry itself says so.
	UsesOAuth bool
	// Obstacle is any other reason why the gateway cannot connect in the client's place.
	Obstacle string
}

// The options by which a wrapped entry tells the gateway of its server. Each takes one value.
const (
	URLOption    = "--url-env"
	HeaderOption = "--header-env"
	BearerOption = "--bearer-env"
	SharedOption = "--mcp-json"
)

// A wrapped entry keeps its URL and headers in variables, since any user of the machine can read a command line.
const (
	URLVariable = "REMIT_MCP_URL"
	// HeaderPrefix starts the name of a header's variable.
	HeaderPrefix = "REMIT_MCP_HEADER_"
)

// HeaderVariables returns a variable for each of some headers. It is named after its header, which tells whether it holds a credential.
func HeaderVariables(headers []string) map[string]string {
	variables := map[string]string{}
	for _, header := range headers {
		variable := HeaderPrefix + strings.Map(func(r rune) rune {
			if 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
				return r
			}
			return '_'
		}, strings.ToUpper(header))
		for slices.Contains(slices.Collect(maps.Values(variables)), variable) {
			variable += "_"
		}
		variables[header] = variable
	}
	return variables
}

// HeaderOptions returns the options that have the gateway send some headers, given their variables.
func HeaderOptions(variables map[string]string) (options []string) {
	for _, header := range slices.Sorted(maps.Keys(variables)) {
		options = append(options, HeaderOption, header+"="+variables[header])
	}
	return options
}

// HeadersIn undoes HeaderOptions.
func HeadersIn(arguments []string) map[string]string {
	variables := map[string]string{}
	for _, option := range OptionValues(arguments, HeaderOption) {
		header, variable, _ := strings.Cut(option, "=")
		variables[header] = variable
	}
	return variables
}

// WithoutRemoteOptions returns the other arguments of a wrapped entry.
func WithoutRemoteOptions(arguments []string) (others []string) {
	for i := 0; i < len(arguments); i++ {
		if slices.Contains([]string{URLOption, HeaderOption, BearerOption, SharedOption}, arguments[i]) {
			i++
		} else {
			others = append(others, arguments[i])
		}
	}
	return others
}

// OptionValues returns the argument after each use of an option.
func OptionValues(arguments []string, option string) (values []string) {
	for i := 1; i < len(arguments); i++ {
		if arguments[i-1] == option {
			values = append(values, arguments[i])
		}
	}
	return values
}

// Examine notes what an entry's keys say. A key that Remit does not know may bear on the connection, which the gateway would then make differently.
func (r *Remote) Examine(keys, known, ofOAuth []string) {
	for _, key := range keys {
		if slices.Contains(ofOAuth, key) {
			r.UsesOAuth = true
		} else if !slices.Contains(known, key) {
			r.Obstacle = "the gateway has nothing for its setting " + key
		}
	}
}
