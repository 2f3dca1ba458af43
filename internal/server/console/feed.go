package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/text"
	"example.com/remit/internal/tune/approve"
)

const (
	pageSize = 100
	// mostRead bounds what one request reads, so that no filter makes a page wait on the size of the log.
	mostRead = 20_000

	longestWait  = 20 * time.Second
	waitInterval = 100 * time.Millisecond
)

// row is an entry in the feed. All its texts, like all that the console sends, have hidden characters spelt out.
type row struct {
	ID    string      `json:"id"`
	Seq   uint64      `json:"seq"`
	Time  time.Time   `json:"time,omitzero"`
	Agent string      `json:"agent"`
	Point audit.Point `json:"point"`
	Tool  string      `json:"tool"`
	// Subject is the command, file or URL.
	Subject string `json:"subject"`
	// Verdict is empty for a change of policy.
	Verdict policy.Verdict `json:"verdict"`
	Reason  string         `json:"reason"`
	// Answers is the id of the denial whose one-time approval let the call through.
	Answers string `json:"answers,omitempty"`
}

func rowOf(e *audit.Entry) row {
	subject := e.Subject()
	if i := slices.IndexFunc(e.Needs, func(need audit.Need) bool { return need.Resource.Kind != "" }); subject == "" && i >= 0 {
		subject = e.Needs[i].Resource.String()
	}
	r := row{
		ID: e.ID, Seq: e.Seq, Time: e.Time, Agent: text.Printable(e.Caller()), Point: e.Point, Tool: text.Printable(e.Tool),
		Subject: text.Printable(fmt.Sprintf("%.300s", subject)), Verdict: e.Verdict, Answers: e.Approval,
	}
	if len(e.Objections) > 0 {
		r.Reason = text.Printable(fmt.Sprintf("%.300s", e.Objections[0].Predicate()))
	} else if e.Approval != "" {
		r.Reason = "approved once"
	}
	return r
}

type feedPage struct {
	// Rows are newest first.
	Rows []row `json:"rows"`
	// Head is the newest seq that was looked at, and Rest, unless zero, the seq before which there is more to look at.
	Head uint64 `json:"head"`
	Rest uint64 `json:"rest"`
	// Approved are the ids of the calls that a standing approval answers.
	Approved []string `json:"approved"`
	// Spent are the ids of the calls whose approval was used among the lines looked at, whatever the filter.
	Spent []string `json:"spent"`
	// Revision changes with the store, so that the page knows when its other views are out of date.
	Revision uint32 `json:"revision"`
}

// feed returns the entries before a seq, or waits for those after one. The
// page asks again when it is ready, so a flood of calls cannot drown it.
func (c *console) feed(r *http.Request) (feedPage, error) {
	query := r.URL.Query()
	filter := audit.Filter{
		Agent: query.Get("agent"), Session: query.Get("session"), Verdict: policy.Verdict(query.Get("verdict")), Point: audit.Point(query.Get("point")),
	}
	after, afterErr := strconv.ParseUint(cmp.Or(query.Get("after"), "0"), 10, 63)
	before, beforeErr := strconv.ParseUint(cmp.Or(query.Get("before"), "0"), 10, 63)
	if err := errors.Join(filter.Validate(), afterErr, beforeErr); err != nil {
		return feedPage{}, badRequest(err)
	}
	head, err := c.governor.Log().Head()
	if query.Has("after") && err == nil {
		head, err = c.awaitOtherThan(r.Context(), after, query.Get("revision"))
	}
	if err != nil {
		return feedPage{}, err
	}
	if before == 0 {
		before = head.Seq + 1
	}
	page, err := c.readPage(after, before, filter, strings.ToLower(query.Get("text")))
	// The log is worth showing even if the store cannot be read, which the other views then say.
	standing, _ := approve.List(c.governor)
	for _, approval := range standing {
		page.Approved = append(page.Approved, approval.ID)
	}
	page.Revision = c.revision()
	return page, err
}

func (c *console) revision() uint32 {
	stamp, _ := c.governor.Stamp()
	return crc32.ChecksumIEEE(stamp[:])
}

// awaitOtherThan returns the log's head once it has moved from seq, the store has left a revision, or the wait is over.
// A change is logged before it is made, so its line alone would come too early.
func (c *console) awaitOtherThan(ctx context.Context, seq uint64, revision string) (audit.Head, error) {
	ctx, cancel := context.WithTimeout(ctx, longestWait)
	defer cancel()
	for {
		head, err := c.governor.Log().Head()
		if err != nil || head.Seq != seq || ctx.Err() != nil || revision != "" && revision != fmt.Sprint(c.revision()) {
			return head, err
		}
		select {
		case <-ctx.Done():
		case <-time.After(waitInterval):
		}
	}
}

// readPage returns the newest rows between two seqs that pass the filter and hold the words, which are in lower case.
func (c *console) readPage(after, before uint64, filter audit.Filter, words string) (feedPage, error) {
	page := feedPage{Rows: []row{}, Approved: []string{}, Head: before - 1}
	if before > after+mostRead+1 {
		after = before - mostRead - 1
		page.Rest = after + 1
	}
	for record, err := range c.governor.Log().Between(after, before, filter) {
		if _, isDamage := errors.AsType[*audit.DamageError](err); isDamage {
			continue
		} else if err != nil {
			return page, err
		}
		row := rowOf(&record.Entry)
		if !strings.Contains(strings.ToLower(strings.Join([]string{row.ID, row.Agent, record.Session, row.Tool, record.Subject(), row.Reason}, " ")), words) {
			continue
		}
		if len(page.Rows) == pageSize {
			page.Rest = row.Seq + 1
			break
		}
		page.Rows = append(page.Rows, row)
	}
	page.Spent = slices.AppendSeq([]string{}, c.governor.Log().Answered(max(after+1, page.Rest)-1, before))
	return page, nil
}
