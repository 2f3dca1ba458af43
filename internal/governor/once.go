package governor

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
)

// OnceLifetime keeps a pass that was never used from lying in wait.
const OnceLifetime = time.Hour

// pass is a person's yes to one run of one call. It is a file named by the
// call's fingerprint, and whoever manages to rename that file has spent it.
// Being outside the store, it costs a permitted call nothing.
type pass struct {
	// Denial is the id of the audit entry that was approved.
	Denial string `json:"denial"`
	// Waived are the messages of the objections that the person saw.
	Waived  []string  `json:"waived"`
	Expires time.Time `json:"expires"`
}

func (g *Governor) passPath(logged *audit.Entry) string {
	return filepath.Join(g.home, "passes", logged.Fingerprint())
}

// IssueOnce stores a one-time approval.
func (g *Governor) IssueOnce(denial *audit.Entry, expires time.Time) error {
	issued := pass{Denial: denial.ID, Expires: expires}
	for _, objection := range denial.Objections {
		issued.Waived = append(issued.Waived, objection.Message)
	}
	content, err := json.Marshal(issued)
	if err != nil {
		return err
	}
	path := g.passPath(denial)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	// A pass that is read half written does not parse, and so admits nothing.
	return os.WriteFile(path, content, 0o600)
}

// spendPass lets a stopped call through if a pass waits for it. Whatever goes wrong leaves the ruling as it is.
func (g *Governor) spendPass(request Request, ruling Ruling) Ruling {
	if ruling.Verdict.Passes() || slices.ContainsFunc(ruling.Objections, isFinal) {
		return ruling
	}
	if waiting, _ := os.ReadDir(filepath.Join(g.home, "passes")); len(waiting) == 0 {
		return ruling
	}
	logged := request.entry(ruling).AsLogged()
	path := g.passPath(logged)
	var found pass
	if content, err := os.ReadFile(path); err != nil || json.Unmarshal(content, &found) != nil {
		return ruling
	}
	if !time.Now().Before(found.Expires) {
		_ = os.Remove(path)
		return ruling
	}
	// The same words can come to mean more, as when a link is pointed elsewhere.
	if slices.ContainsFunc(logged.Objections, func(o policy.Objection) bool { return !slices.Contains(found.Waived, o.Message) }) {
		return ruling
	}
	if _, _, err := g.Approvable(request.entry(ruling)); err != nil {
		return ruling
	}
	spent := path + ".spent-" + rand.Text()
	if os.Rename(path, spent) != nil {
		return ruling
	}
	_ = os.Remove(spent)
	ruling.Verdict, ruling.Deferred, ruling.Approval = policy.Allow, false, found.Denial
	ruling.waived, ruling.Objections, ruling.Narrower = ruling.Objections, nil, nil
	return ruling
}

// Approvable holds a call's needs against each layer of the present policy. It
// returns the layer that an approval would add to, and a ruling with the
// objections that a person may answer. It fails if there is any other.
func (g *Governor) Approvable(call *audit.Entry) (own *policy.Policy, ruling Ruling, err error) {
	p, err := g.SubagentPolicy(call.Agent, call.Subagent)
	if err != nil {
		return nil, ruling, err
	}
	layers := p.Layers()
	own = layers[0]
	for _, layer := range layers {
		if layer.Agent == call.Agent+"/"+call.Subagent {
			own = layer
			break
		}
	}
	decide := func(layer *policy.Policy) Ruling {
		return Decide(layer, Request{Needs: call.Needs, Confined: call.Sandbox == audit.Confined})
	}
	ruling = decide(own)
	if i := slices.IndexFunc(ruling.Objections, isFinal); i >= 0 {
		return nil, ruling, objectionError(ruling.Objections[i], "No approval lifts that.")
	}
	for _, ceiling := range layers {
		if ceiling == own {
			continue
		}
		// A ceiling's `confirm` rule asks for just what an approval is: a person's yes.
		bounds := *ceiling
		bounds.Confirm = policy.Confirm{}
		if above := decide(&bounds); !above.Verdict.Passes() {
			return nil, ruling, objectionError(above.Objections[0],
				"That comes from a policy above agent:"+own.Agent+"'s own, a parent's or the fleet's, and must be changed there.")
		}
		if above := decide(ceiling); !above.Verdict.Passes() {
			ruling.Objections = append(ruling.Objections, above.Objections...)
		}
	}
	return own, ruling, nil
}

func objectionError(objection policy.Objection, advice string) error {
	return fmt.Errorf("%s (%s)\n%s", strings.TrimPrefix(objection.Message, "Permission denied: "), objection.Reason, advice)
}
