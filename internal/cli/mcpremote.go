package cli

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"example.com/remit/internal/client/claudecode"
	"example.com/remit/internal/enforce/gateway/discovery"
)

// remoteOptions tell the gateway of a server at a URL.
type remoteOptions struct {
	url, urlVariable, sharedName string
	headers, headerVariables     []string
	bearerVariable               string
}

func (o *remoteOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.url, "url", "", "a server that speaks MCP over HTTP")
	flags.StringVar(&o.urlVariable, "url-env", "", "as --url, from this variable")
	flags.StringVar(&o.sharedName, "mcp-json", "", "as --url, with the URL and headers that Claude Code's .mcp.json gives this server")
	flags.StringArrayVar(&o.headers, "header", nil, "send 'NAME: VALUE' to --url, with $VARIABLES expanded (repeatable)")
	flags.StringArrayVar(&o.headerVariables, "header-env", nil, "given NAME=VARIABLE, send that header if the variable is set (repeatable)")
	flags.StringVar(&o.bearerVariable, "bearer-env", "", "send this variable as a bearer token")
}

// resolve returns "" if no option gives a URL.
func (o *remoteOptions) resolve(dir string) (address string, header http.Header, err error) {
	var shared map[string]string
	switch sources := slices.DeleteFunc([]string{o.url, o.urlVariable, o.sharedName}, func(source string) bool { return source == "" }); {
	case len(sources) == 0 && (len(o.headers)+len(o.headerVariables) > 0 || o.bearerVariable != ""):
		return "", nil, usagef("--header goes with --url")
	case len(sources) == 0:
		return "", nil, nil
	case len(sources) > 1:
		return "", nil, usagef("give one of --url, --url-env and --mcp-json")
	case o.urlVariable != "":
		address, err = requiredVariable(o.urlVariable)
	case o.sharedName != "":
		address, shared, err = claudecode.SharedServer(dir, o.sharedName, discovery.ClientArguments())
	default:
		address = o.url
	}
	if err != nil {
		return "", nil, err
	}
	if parsed, err := url.Parse(address); err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return "", nil, usagef("--url takes an http or https URL")
	}
	header = http.Header{}
	for name, value := range shared {
		header.Add(name, strings.TrimSpace(value))
	}
	return address, header, o.addHeaders(header)
}

func (o *remoteOptions) addHeaders(header http.Header) error {
	for _, written := range o.headers {
		name, value, found := strings.Cut(written, ":")
		if !found {
			return usagef("write a header as 'NAME: VALUE'")
		}
		header.Add(strings.TrimSpace(name), strings.TrimSpace(os.ExpandEnv(value)))
	}
	for _, written := range o.headerVariables {
		name, variable, found := strings.Cut(written, "=")
		if !found {
			return usagef("--header-env takes NAME=VARIABLE")
		}
		if value := strings.TrimSpace(os.Getenv(variable)); value != "" {
			header.Add(name, value)
		}
	}
	if o.bearerVariable == "" {
		return nil
	}
	token, err := requiredVariable(o.bearerVariable)
	header.Set("Authorization", "Bearer "+token)
	return err
}

func requiredVariable(name string) (string, error) {
	if value := os.Getenv(name); value != "" {
		return value, nil
	}
	return "", fmt.Errorf("the variable %s is not set", name)
}
