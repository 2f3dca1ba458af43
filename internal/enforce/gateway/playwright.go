package gateway

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"example.com/remit/internal/analysis/effects"
	"example.com/remit/internal/analysis/mcptools"
	"example.com/remit/internal/text"
)

// playwright drives @playwright/mcp.
type playwright struct{ *session }

// launch uses variables, which also reach a server that a script starts.
func (playwright) launch(command []string, proxy browserProxy) (changed, variables []string) {
	if proxy.url == "" {
		return command, nil
	}
	// It has no way to trust one more authority. The only certificates that the browser sees are the proxy's, which checks the real ones.
	return command, []string{"PLAYWRIGHT_MCP_PROXY_SERVER=" + proxy.url, "PLAYWRIGHT_MCP_PROXY_BYPASS=", "PLAYWRIGHT_MCP_IGNORE_HTTPS_ERRORS=true"}
}

// pages asks for JSON, in which the list is kept apart from what a page or its dialogs say.
func (p playwright) pages(ctx context.Context) ([]page, error) {
	result, err := p.probe(ctx, "browser_tabs", object{"action": encode("list"), "_meta": []byte(`{"json":true}`)})
	if err != nil {
		return nil, fmt.Errorf("asking for the open tabs: %w", err)
	}
	sections := parseObject([]byte(result.text()))
	if list := sections.text("result"); list != "" {
		return parseTabs(list)
	}
	if why := sections.text("error"); why != "" {
		return nil, errors.New("the server does not list its tabs: " + effects.Shorten(why, 500))
	}
	if result.IsError {
		return nil, errors.New("the server does not list its tabs: " + effects.Shorten(strings.TrimPrefix(result.text(), "### Error\n"), 500))
	}
	return nil, errors.New("the server does not list its tabs as JSON: use a newer @playwright/mcp or, if this is another server, another --name")
}

// parseTabs reads lines of the form "- 0: (current) [TITLE](URL)". A title has no line break, but the page
// chooses it and nothing is escaped. So whatever follows a "](" and could be a URL is taken for one.
func parseTabs(list string) (pages []page, err error) {
	selected := 0
	for line := range strings.SplitSeq(list, "\n") {
		p := page{id: len(pages)}
		rest, isNumbered := strings.CutPrefix(strings.TrimSuffix(line, " [crashed]"), fmt.Sprintf("- %d: ", p.id))
		rest, p.selected = strings.CutPrefix(rest, "(current) ")
		if p.selected {
			selected++
		}
		rest, isClosed := strings.CutSuffix(rest, ")")
		for found := true; found; {
			_, rest, found = strings.Cut(rest, "](")
			if found && couldBeURL(rest) {
				p.urls = append(p.urls, rest)
			}
		}
		if !isNumbered || !isClosed || len(p.urls) == 0 {
			return nil, errors.New("the server's list of tabs is in a form that Remit does not know")
		}
		pages = append(pages, p)
	}
	if selected != 1 {
		return nil, errors.New("the server's list of tabs does not say which is current")
	}
	return pages, nil
}

// couldBeURL rules out only what a browser never reports: a URL with no scheme, or a web address with a space.
func couldBeURL(text string) bool {
	scheme, _, found := strings.Cut(text, ":")
	return text == "" || found && scheme != "" && strings.Trim(scheme, "abcdefghijklmnopqrstuvwxyz0123456789+.-") == "" &&
		(scheme != "http" && scheme != "https" || !strings.Contains(text, " "))
}

// namedPage is for selecting or closing a tab. Every reply then speaks of the current one.
func (playwright) namedPage(call mcptools.Call, afterwards bool) string {
	if call.Tool == "browser_tabs" && !afterwards && object(call.Arguments).text("action") != "new" {
		return "index"
	}
	return ""
}

// isBlind holds for the closing of the browser, which asking would start again.
func (playwright) isBlind(call mcptools.Call) bool { return call.Tool == "browser_close" }

func (playwright) conceal(result object, hidden []page) {
	concealLines(result, hidden, "- %d: ")
}

// ownOutput matches the files in which the server saves a page's snapshot and console.
var ownOutput = text.LazyRegexp(`(?m)^- (?:\[Snapshot\]\(|New console entries: )((?:.*/)?(?:page|console)-\d{4}-[\dTZ-]+\.(?:yml|log))`)

// discard matters because those files are in the project, where the agent's other tools can read them.
func (p playwright) discard(result toolResult, base string) {
	for _, match := range ownOutput().FindAllStringSubmatch(result.text(), -1) {
		file := match[1]
		if !filepath.IsAbs(file) {
			file = filepath.Join(base, file)
		}
		if err := os.Remove(file); err != nil && !errors.Is(err, os.ErrNotExist) {
			warn(p.Stderr, "a refused page's content is left on disk: %v", err)
		}
	}
}
