package gateway

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"example.com/remit/internal/analysis/mcptools"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// browser governs a server that drives a browser. Its calls take turns, since
// each is judged by the page that the one before has left.
type browser struct {
	*session
	driver driver
	filter *filter
	// last is closed when the newest call in the queue has had its turn.
	last chan struct{}
}

// driver is what differs between the two servers.
type driver interface {
	// launch returns the command line and variables that put the browser behind a proxy, if there is one.
	launch(command []string, proxy browserProxy) (changed, variables []string)
	// pages asks the server where each page is.
	pages(ctx context.Context) ([]page, error)
	// namedPage returns the argument by which a call may name its page.
	namedPage(call mcptools.Call, afterwards bool) string
	// isBlind reports whether there are no pages to ask about after a call.
	isBlind(call mcptools.Call) bool
	// conceal takes the titles and addresses of these pages out of a result.
	conceal(result object, hidden []page)
	// discard removes what a withheld result left in files.
	discard(result toolResult, base string)
}

// page is one tab.
type page struct {
	id int
	// urls holds each URL that the page may be on. The true one is among them.
	urls     []string
	selected bool
}

// newBrowser returns nil for a server of any other kind.
func newBrowser(s *session) *browser {
	b := &browser{session: s, filter: newFilter(s), last: make(chan struct{})}
	close(b.last) // The first call waits for no other.
	switch s.name {
	case mcptools.Playwright:
		b.driver = playwright{s}
	case mcptools.DevTools:
		b.driver = devTools{s}
	default:
		return nil
	}
	return b
}

// prepare starts the proxy, and returns the command line and variables for the server.
func (b *browser) prepare(command []string) (changed, variables []string, err error) {
	var proxy browserProxy
	if mcptools.ProxyObstacle(command) != "" || b.URL != "" {
		b.filter.warnUnused()
	} else if proxy, err = b.filter.start(ignoresCertificates(command)); err != nil {
		return nil, nil, err
	}
	changed, variables = b.driver.launch(slices.Clone(command), proxy)
	return changed, variables, nil
}

// ignoresCertificates reports whether the person has told the server to take any certificate, which the proxy then does too.
func ignoresCertificates(command []string) bool {
	return slices.Contains([]string{"1", "true"}, os.Getenv("PLAYWRIGHT_MCP_IGNORE_HTTPS_ERRORS")) || slices.ContainsFunc(command, func(word string) bool {
		return slices.Contains([]string{"--ignore-https-errors", "--acceptInsecureCerts", "--accept-insecure-certs"}, strings.TrimSuffix(word, "=true"))
	})
}

// queue takes the next place. Calling wait blocks until it is up, and done passes the turn on.
func (b *browser) queue() (wait func() (done func())) {
	before, own := b.last, make(chan struct{})
	b.last = own
	return func() func() {
		<-before
		return func() { close(own) }
	}
}

func (b *browser) call(ctx context.Context, request *jsonrpc.Request, call mcptools.Call) *jsonrpc.Response {
	if ctx.Err() != nil {
		return denial(request, "cancelled")
	}
	b.filter.beginCall()
	needs, err := b.situate(ctx, &call)
	if err != nil {
		return b.refuse(request, call, err)
	}
	if why := b.permit(ctx, call, needs, func() ([]policy.Need, error) { return b.situate(ctx, &call) }); why != "" {
		return denial(request, why)
	}
	response := b.forward(ctx, pinned(request, call))
	if ctx.Err() != nil || b.driver.isBlind(call) {
		return response
	}
	return b.release(ctx, request, call, needs, response)
}

// permit decides and logs, and returns why the call may not go on, or "".
func (b *browser) permit(ctx context.Context, call mcptools.Call, needs []policy.Need, needsNow func() ([]policy.Need, error)) string {
	switch ruling, err := b.Governor.Enforce(b.question(call, needs)); {
	case err != nil:
		return cannotJudge(err)
	case ruling.Verdict.Passes():
		return ""
	case ruling.Verdict != policy.Prompt:
		return ruling.Explain()
	default:
		why := b.confirm(ctx, call, ruling, needsNow)
		if why == "" {
			b.filter.approve(ruling.Approved())
		}
		return why
	}
}

// situate fills in where a call would run, and returns its needs.
func (s *session) situate(ctx context.Context, call *mcptools.Call) (needs []policy.Need, err error) {
	if s.browser != nil && call.Entry().On == mcptools.Page {
		pages, err := s.browser.driver.pages(ctx)
		if err != nil {
			return nil, err
		}
		target, err := choose(pages, object(call.Arguments), s.browser.driver.namedPage(*call, false))
		if err != nil {
			return nil, err
		}
		call.Page = target.urls
	}
	if call.Base, err = s.baseOf(ctx, *call); err != nil {
		return nil, err
	}
	needs = s.needsOf(*call)
	// A blank page needs nothing, yet a tool that was left out of the list is refused there too.
	outline, err := s.Governor.Outline(s.Agent)
	if err == nil && !s.couldUse(outline, call.Tool) && s.verdict(needs) != policy.Deny {
		least := mcptools.Lookup(s.name, call.Tool, call.Classes).Least()
		needs = append(needs, policy.AccessNeed{Capabilities: least, Resource: call.Endpoint(), Note: "a grant on a host would do too"})
	}
	return needs, err
}

// choose returns the page whose id is in an argument, or without one, the selected page.
func choose(pages []page, arguments object, name string) (page, error) {
	written, isNamed := arguments[name]
	isNamed = isNamed && name != ""
	id := decoded[*float64](written)
	i := slices.IndexFunc(pages, func(p page) bool { return !isNamed && p.selected || isNamed && id != nil && *id == float64(p.id) })
	switch {
	case i >= 0:
		return pages[i], nil
	case isNamed:
		return page{}, fmt.Errorf("no open page has this %s: list the pages, and give its number", name)
	default:
		return page{}, errors.New("no page is selected")
	}
}

// release judges a reply by where the pages are now. A redirect, link or script may have moved them.
func (b *browser) release(ctx context.Context, request *jsonrpc.Request, call mcptools.Call, judged []policy.Need, response *jsonrpc.Response) *jsonrpc.Response {
	withhold := func(why string, pages []page) *jsonrpc.Response {
		b.driver.discard(decoded[toolResult](response.Result), call.Base)
		return denial(request, why+"\nThe call ran, but its reply is withheld. Go back, or open a page that you may read."+b.describe(call, pages))
	}
	pages, err := b.driver.pages(ctx)
	if err != nil {
		return withhold(cannotJudge(b.Governor.LogFailure(b.question(call, nil), err)), nil)
	}
	// A page that the call closed is no longer there to choose.
	shown, _ := choose(pages, object(call.Arguments), b.driver.namedPage(call, true))
	if needs := b.needsToShow(call, shown, judged); b.verdict(needs) != policy.Allow {
		landed := call
		landed.Page = shown.urls
		if why := b.permit(ctx, landed, needs, func() ([]policy.Need, error) { return needs, nil }); why != "" {
			return withhold(why, pages)
		}
		judged = append(judged, needs...)
	}
	if slices.ContainsFunc(shown.urls, func(url string) bool { return strings.HasPrefix(url, "http") }) {
		b.filter.expectUse()
	}
	hidden := slices.DeleteFunc(slices.Clone(pages), func(p page) bool { return b.verdict(b.needsToShow(call, p, judged)).Passes() })
	return edited(response, func(result object) {
		b.driver.conceal(result, hidden)
		if blocked := b.filter.takeRefusals(); blocked != "" {
			note := content{"text", "Remit refused some of the page's requests:\n" + blocked}
			result["content"] = encode(append(result.list("content"), encode(note)))
			if slices.Contains(shown.urls, errorPage) {
				result["isError"] = encode(true)
			}
		}
	})
}

// errorPage is where Chromium goes when the proxy refuses it a tunnel.
const errorPage = "chrome-error://chromewebdata/"

// needsToShow leaves out what the call was already permitted.
func (b *browser) needsToShow(call mcptools.Call, p page, judged []policy.Need) []policy.Need {
	call.Page = p.urls
	if len(p.urls) == 0 {
		return nil
	}
	return slices.DeleteFunc(call.NeedsToShow(), func(need policy.Need) bool {
		access, isAccess := need.(policy.AccessNeed)
		return isAccess && (b.filter.isApproved(access.Resource) || policy.Has(judged, func(met policy.AccessNeed) bool {
			return met.Capabilities.Contains(rawx.Read) && met.Resource.String() == access.Resource.String()
		}))
	})
}

// describe lists the pages by host alone, which no page chooses the wording of.
func (b *browser) describe(call mcptools.Call, pages []page) (list string) {
	for _, p := range pages {
		where := "no host"
		for _, need := range policy.Only[policy.AccessNeed](b.needsToShow(call, p, nil)) {
			where = need.Resource.String()
		}
		if p.selected {
			where += " (selected)"
		}
		list += fmt.Sprintf("\nPage %d: %s", p.id, where)
	}
	return list
}

// concealLines replaces the lines of a result's text that start as the listing of a hidden page does.
func concealLines(result object, hidden []page, start string) {
	if len(hidden) == 0 {
		return
	}
	parts := decoded[[]object](result["content"])
	for _, part := range slices.DeleteFunc(slices.Clone(parts), func(part object) bool { return part.text("type") != "text" }) {
		lines := strings.Split(part.text("text"), "\n")
		for _, p := range hidden {
			prefix := fmt.Sprintf(start, p.id)
			for i, line := range lines {
				if strings.HasPrefix(line, prefix) {
					lines[i] = prefix + "(withheld by Remit: you may not read this page)"
				}
			}
		}
		part["text"] = encode(strings.Join(lines, "\n"))
	}
	result["content"] = encode(parts)
}
