package gateway

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/analysis/mcptools"
)

// structuredOption has the server list its pages as data. The text form runs titles and URLs together.
const structuredOption = "--experimentalStructuredContent"

// devTools drives chrome-devtools-mcp.
type devTools struct{ *session }

func isStructuredOption(word string) bool {
	return word == structuredOption || word == "--experimental-structured-content"
}

func (devTools) launch(command []string, proxy browserProxy) (changed, variables []string) {
	if !slices.ContainsFunc(command, isStructuredOption) {
		command = append(command, structuredOption)
	}
	if proxy.url != "" {
		// Unless told otherwise, Chromium goes straight to loopback hosts.
		command = append(command, "--proxyServer="+proxy.url, "--chromeArg=--proxy-bypass-list=<-loopback>",
			"--chromeArg=--ignore-certificate-errors-spki-list="+proxy.keyDigest)
	}
	return command, nil
}

func (d devTools) pages(ctx context.Context) (pages []page, err error) {
	result, err := d.probe(ctx, "list_pages", object{})
	switch {
	case err != nil:
		return nil, fmt.Errorf("asking for the open pages: %w", err)
	case result.IsError:
		return nil, errors.New("the server does not list its pages: " + effects.Shorten(result.text(), 500))
	case result.Structured == nil:
		return nil, errors.New("the server does not list its pages as data: start it with " + structuredOption)
	}
	structured := parseObject(result.Structured)
	for _, listed := range slices.Concat(structured.list("pages"), structured.list("extensionPages")) {
		fields := parseObject(listed)
		pages = append(pages, page{id: decoded[int](fields["id"]), urls: []string{fields.text("url")}, selected: decoded[bool](fields["selected"])})
	}
	return pages, nil
}

func (devTools) namedPage(mcptools.Call, bool) string { return "pageId" }

// isBlind holds for the slim set of tools, which has no list_pages, and for those that only read a file.
func (devTools) isBlind(call mcptools.Call) bool {
	return slices.Contains([]string{"navigate", "screenshot", "evaluate"}, call.Tool) || call.Entry().On == ""
}

func (d devTools) conceal(result object, hidden []page) {
	concealLines(result, hidden, "%d: ")
	// It repeats the text, hidden pages and all, and a client that did not ask for it should not get it.
	if len(hidden) > 0 || d.URL == "" && !slices.ContainsFunc(d.Command, isStructuredOption) {
		delete(result, "structuredContent")
	}
}

// discard has nothing to do: this server writes a file only where a judged argument says.
func (devTools) discard(toolResult, string) {}
