package egress

import (
	"context"
	"maps"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// Judge answers for a proxy's clients.
type Judge interface {
	// Decide answers a question without logging it.
	Decide(Question) policy.Decision
	// Enforce decides and logs. It returns a [Refusal], or else what a one-time approval has let through.
	Enforce(Question) (policy.Approval, error)
	// Tell shows the agent a note.
	Tell(note string)
}

// Question is what a request or a connection needs.
type Question struct {
	// Tool is "connect", "push" or an HTTP method.
	Tool, URL string
	// Header is that of an HTTP request.
	Header http.Header
	Needs  []policy.Need
	// Approved is what a person has said yes to, besides what the judge knows of.
	Approved policy.Approval
}

// Approving returns what a yes to some needs opens at a proxy. A change starts with a look, and a request may be redirected to another port.
func Approving(needs []policy.Need) (approved policy.Approval) {
	for _, need := range policy.Only[policy.AccessNeed](needs) {
		if need.Resource.Kind != rawx.Host || need.Suspected {
			continue
		}
		if need.Capabilities |= rawx.Read; !need.IsOnLoopback() && !literalAddress(need.Resource).IsValid() {
			need.Port = 0
		}
		approved = append(approved, need)
	}
	return approved
}

func (p *Proxy) permits(c *client, needs ...policy.Need) bool {
	return p.Judge.Decide(Question{Needs: needs, Approved: c.approvals()}).Verdict.Passes()
}

func (p *Proxy) enforce(c *client, question Question) error {
	question.Approved = append(c.approvals(), question.Approved...)
	once, err := p.Judge.Enforce(question)
	c.approve(Approving(once))
	return err
}

var localhost = rawx.Resource{Kind: rawx.Host, Name: "localhost"}

func literalAddress(host rawx.Resource) netip.Addr {
	address, _ := netip.ParseAddr(strings.Trim(host.Name, "[]"))
	return address
}

// NeedOn returns the need for capabilities on a target. No wildcard covers this machine or a private address.
func (p *Proxy) NeedOn(target Target, capabilities rawx.Capabilities) policy.AccessNeed {
	address := literalAddress(target.Host)
	isPrivate := target.Host.Name == localhost.Name || address.IsValid() && !IsPublic(address)
	return policy.AccessNeed{Capabilities: capabilities, Resource: target.Host, Port: target.Port, Explicit: isPrivate && !p.TrustsNames}
}

// anyOf returns a need with the first capability with which it passes, and whether there is one.
func anyOf(need policy.AccessNeed, passes func(policy.AccessNeed) bool) (policy.AccessNeed, bool) {
	need.IsOpening = true
	for need.Capabilities = range rawx.All.Each() {
		if passes(need) {
			return need, true
		}
	}
	need.Capabilities, need.IsOpening = rawx.Read, false
	return need, false
}

func (p *Proxy) reaches(c *client, need policy.AccessNeed) (policy.AccessNeed, bool) {
	return anyOf(need, func(need policy.AccessNeed) bool { return p.permits(c, p.asJudged(c, need)...) })
}

// Reaches reports whether any request to a target could pass.
func (p *Proxy) Reaches(target Target) bool {
	_, isReached := p.reaches(new(client), p.NeedOn(target, rawx.Read))
	return isReached
}

// admitHost refuses a tunnel through which no request could pass.
func (p *Proxy) admitHost(c *client, target Target) error {
	need, isReached := p.reaches(c, p.NeedOn(target, rawx.Read))
	if isReached || p.IsBrowsers || p.Network.links.leadTo(target) {
		return nil
	}
	return p.enforce(c, Question{Tool: "connect", URL: "tcp://" + target.String(), Needs: []policy.Need{need}})
}

// asJudged returns a need as it is put to the policy. Under a loan, a grant on one host may cover another.
func (p *Proxy) asJudged(c *client, need policy.AccessNeed) []policy.Need {
	if p.Loan == nil {
		return []policy.Need{need}
	}
	covering, unless := need, need
	covering.Resource, unless.Incidental = p.Loan.Covering(need.Resource), true
	if covering.Resource.Name == need.Resource.Name || p.permits(c, need) {
		return []policy.Need{need}
	}
	return []policy.Need{covering, unless}
}

// resolve finds the addresses of a target that may be tried. It returns a need on its name with those that they add, or if none may be, that say why.
// Behind a parent proxy the name is not looked up, since often only that proxy can.
func (p *Proxy) resolve(ctx context.Context, c *client, way *route, named policy.AccessNeed) ([]policy.Need, error) {
	needs := []policy.Need{named}
	if way.parent != nil {
		return needs, nil
	}
	addresses, err := Resolve(ctx, way.target.Host)
	if err != nil {
		return nil, err
	}
	if literalAddress(way.target.Host).IsValid() || way.target.Host.Name == localhost.Name && !p.TrustsNames {
		way.addresses = addresses
		return needs, nil
	}
	// Whatever answers at a private address must hold a certificate for the name, if the proxy checks one.
	named.Explicit, named.IsOpening = true, true
	isTrusted := p.TrustsNames || way.isVerified && p.permits(c, named)
	var unmet []policy.Need
	for _, address := range addresses {
		// A carve-out of "*" would take in the address of every host that its grant allows, so only one by name counts.
		need := policy.AccessNeed{Capabilities: rawx.Read, Resource: HostOf(address), Port: way.target.Port, Explicit: true, Incidental: true}
		if !IsPublic(address) && !isTrusted {
			need = p.needOnPrivate(c, way.target, address)
		}
		if p.permits(c, need) {
			way.addresses, needs = append(way.addresses, address), append(needs, need)
		} else {
			unmet = append(unmet, need)
		}
	}
	// A name that also leads to a refused address is no way round that refusal.
	if way.addresses == nil || policy.Has(unmet, func(need policy.AccessNeed) bool { return need.Incidental }) {
		way.addresses = nil
		return append(needs[:1], unmet[0]), nil
	}
	return needs, nil
}

func (p *Proxy) needOnPrivate(c *client, target Target, address netip.Addr) policy.AccessNeed {
	need, isReached := p.reaches(c, p.NeedOn(Target{HostOf(address), target.Port}, rawx.Read))
	if byName, isNamed := p.reaches(c, p.NeedOn(Target{localhost, target.Port}, rawx.Read)); !isReached && isNamed && address.IsLoopback() {
		need = byName
	}
	need.Note = target.Host.Name + " resolves to this address, which is not public"
	return need
}

// resolveOrRefuse is resolve for a name that has been permitted. It logs only an address that is not.
func (p *Proxy) resolveOrRefuse(ctx context.Context, c *client, way *route, named policy.AccessNeed) error {
	needs, err := p.resolve(ctx, c, way, named)
	if err != nil || way.addresses != nil || way.parent != nil {
		return err
	}
	if err := p.enforce(c, Question{Tool: "connect", URL: "tcp://" + way.target.String(), Needs: needs[1:]}); err != nil {
		return err
	}
	_, err = p.resolve(ctx, c, way, named)
	return err
}

// lease is a request or a tunnel that is under way, with the needs that it was permitted on.
type lease struct {
	client *client
	needs  []policy.Need
	cut    func()
}

func (p *Proxy) lease(c *client, needs []policy.Need, cut func()) (release func()) {
	l := &lease{c, needs, cut}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.open == nil {
		p.open = map[*lease]struct{}{}
	}
	p.open[l] = struct{}{}
	return func() {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		delete(p.open, l)
	}
}

// Admit decides and logs work that does not pass through the proxy. Until release is called, a revoke of it calls cut.
func (p *Proxy) Admit(question Question, cut func()) (release func(), err error) {
	c := new(client)
	if err := p.enforce(c, question); err != nil {
		return nil, err
	}
	return p.lease(c, question.Needs, cut), nil
}

// ApplyRevokes cuts the requests and tunnels that the policy no longer permits.
func (p *Proxy) ApplyRevokes() {
	p.mutex.Lock()
	open := slices.Collect(maps.Keys(p.open))
	p.mutex.Unlock()
	for _, l := range open {
		if !p.permits(l.client, l.needs...) {
			l.cut()
		}
	}
}
