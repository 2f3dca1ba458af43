package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/state/running"
	"example.com/remit/internal/state/undo"
	"example.com/remit/internal/text"
)

// Command runs one of Remit's own commands as the person, in a folder, and returns all that it printed.
// The page shows changes, undoes and stops through it, so that it cannot differ from the terminal.
type Command func(ctx context.Context, dir string, arguments ...string) (output string, succeeded bool, err error)

// sessionSummary sums up one session's lines among the log's newest.
type sessionSummary struct {
	ID      string    `json:"id"`
	Label   string    `json:"label"`
	Agent   string    `json:"agent"`
	Folder  string    `json:"folder"`
	Last    time.Time `json:"last"`
	Calls   int       `json:"calls"`
	Refused int       `json:"refused"`
	// Changed are the ids of its calls that have a record of changes, and Undone those of them that were undone.
	Changed   []string `json:"changed"`
	Undone    []string `json:"undone"`
	IsRunning bool     `json:"running"`
}

// sessions lists them with the last active first.
func (c *console) sessions(*http.Request) ([]*sessionSummary, error) {
	head, headErr := c.governor.Log().Head()
	history, err := undo.Load(c.governor.Home())
	if err := errors.Join(headErr, err); err != nil {
		return nil, err
	}
	byID, all, short := map[string]*sessionSummary{}, []*sessionSummary{}, c.shortenerFor("")
	find := func(id, agent, dir string, at time.Time) *sessionSummary {
		if byID[id] == nil {
			byID[id] = &sessionSummary{ID: id, Label: text.Printable(id), Agent: text.Printable(agent), Last: at, Changed: []string{}, Undone: []string{}}
			all = append(all, byID[id])
		}
		if dir != "" {
			byID[id].Folder = short.folder(dir)
		}
		return byID[id]
	}
	for record, err := range c.governor.Log().Between(head.Seq-min(head.Seq, mostRead), head.Seq+1, audit.Filter{}) {
		if _, isDamage := errors.AsType[*audit.DamageError](err); err != nil && !isDamage {
			return nil, err
		} else if err != nil || record.Verdict == "" || record.Session == "" || record.Session == audit.TrialSession {
			continue
		}
		s := find(record.Session, record.Agent, record.Dir, record.Time)
		if record.Asked == "" {
			s.Calls++
		}
		if record.Verdict == policy.Deny {
			s.Refused++
		}
	}
	for _, call := range slices.Backward(history) {
		if call.Session != "" {
			s := find(call.Session, call.Agent, call.Project, call.Time)
			if s.Changed = append(s.Changed, call.ID); history.UndoneBy(call) != "" {
				s.Undone = append(s.Undone, call.ID)
			}
		}
	}
	for _, alive := range running.List(c.governor.Home()) {
		find(running.ID(alive.Name), alive.Agent, "", alive.Started).IsRunning = true
	}
	slices.SortStableFunc(all, func(a, b *sessionSummary) int { return b.Last.Compare(a.Last) })
	return all[:min(len(all), mostListed)], nil
}

// outcome is what a command printed.
type outcome struct {
	Output    string `json:"output"`
	Succeeded bool   `json:"succeeded"`
}

// work names a session, and perhaps one call of it.
type work struct{ Session, Call string }

func (c *console) changes(r *http.Request) (outcome, error) {
	return c.runOn(r.Context(), work{r.URL.Query().Get("session"), r.URL.Query().Get("call")}, "changes", "--diff")
}

func (c *console) undo(r *http.Request) (outcome, error) {
	chosen, err := readBody[work](r)
	if err != nil {
		return outcome{}, err
	}
	// A tab that is closed must not stop it half way.
	return c.runOn(context.WithoutCancel(r.Context()), chosen, "undo")
}

func (c *console) stop(r *http.Request) (outcome, error) {
	chosen, err := readBody[work](r)
	if err != nil {
		return outcome{}, err
	}
	// The command would take the start of another session's id for it.
	if !slices.ContainsFunc(running.List(c.governor.Home()), func(s running.Session) bool { return running.ID(s.Name) == chosen.Session }) {
		return outcome{}, failure{http.StatusConflict, errors.New("the session is not running")}
	}
	return c.run(context.WithoutCancel(r.Context()), "/", "stop", "--", chosen.Session)
}

// runOn runs a command on recorded work, in its project.
func (c *console) runOn(ctx context.Context, chosen work, arguments ...string) (outcome, error) {
	history, err := undo.Load(c.governor.Home())
	if err != nil {
		return outcome{}, err
	}
	calls := history.Where(func(r undo.Recorded) bool { return r.Session == chosen.Session && r.ID == cmp.Or(chosen.Call, r.ID) })
	switch {
	case len(calls) == 0 || chosen.Session == "":
		return outcome{}, failure{http.StatusNotFound, errors.New("no changes of that work are recorded")}
	case chosen.Call != "":
		arguments = append(arguments, chosen.Call)
	case chosen.Session == "last":
		return outcome{}, badRequest(fmt.Errorf("%q means another session to `remit %s`: choose this one's calls one by one", chosen.Session, arguments[0]))
	default:
		arguments = append(arguments, "--session="+chosen.Session)
	}
	return c.run(ctx, calls[0].Project, arguments...)
}

func (c *console) run(ctx context.Context, dir string, arguments ...string) (outcome, error) {
	const mostShown = 1 << 20
	output, succeeded, err := c.command(ctx, dir, arguments...)
	if len(output) > mostShown {
		output = output[:mostShown] + "\n… For the rest, run: " + text.ShellLine(append([]string{"remit"}, arguments...))
	}
	return outcome{text.PrintableLines(output), succeeded}, err
}
