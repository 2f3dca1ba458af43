package cli

import (
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
)

// wholeLog yields the entries that pass the filter, oldest first, and reports progress each second.
func (a *app) wholeLog(filter audit.Filter) iter.Seq2[audit.Record, error] {
	return func(yield func(audit.Record, error) bool) {
		log := a.governor.Log()
		head, err := log.Head()
		if err != nil {
			yield(audit.Record{}, err)
			return
		}
		progress := a.progress()
		for record, err := range a.pastDamage(log.Forward(1, filter)) {
			if record.Seq > head.Seq || !yield(record, err) {
				return
			}
			progress("Read %d of %d entries", record.Seq, head.Seq)
		}
	}
}

// pastDamage turns each damaged line into a hint, so that it does not hide the sound ones.
func (a *app) pastDamage(records iter.Seq2[audit.Record, error]) iter.Seq2[audit.Record, error] {
	return func(yield func(audit.Record, error) bool) {
		for record, err := range records {
			if _, isDamage := errors.AsType[*audit.DamageError](err); isDamage {
				a.hint("%v: see `remit audit verify`", err)
			} else if !yield(record, err) {
				return
			}
		}
	}
}

// auditFilterFlags adds the flags that select entries, and returns the function that reads them.
func auditFilterFlags(cmd *cobra.Command) func() (audit.Filter, error) {
	var agent, session, point, tool, verdict, since, until string
	flags := cmd.Flags()
	flags.StringVar(&agent, "agent", "", "only this agent's")
	flags.StringVar(&session, "session", "", "only this session's")
	flags.StringVar(&point, "point", "", "only those from hook, gateway, sandbox, cli, api or library")
	flags.StringVar(&tool, "tool", "", "only calls of this tool")
	flags.StringVar(&verdict, "verdict", "", "only allow, deny, ask or would-deny")
	flags.StringVar(&since, "since", "", "only from this time on: an age such as 30m or 7d, a date, or an RFC 3339 time")
	flags.StringVar(&until, "until", "", "only before this time")
	return func() (audit.Filter, error) {
		filter := audit.Filter{
			Agent: strings.TrimPrefix(agent, "agent:"), Session: session, Point: audit.Point(point), Tool: tool, Verdict: policy.Verdict(verdict),
		}
		var sinceErr, untilErr error
		filter.Since, sinceErr = parseMoment(since)
		filter.Until, untilErr = parseMoment(until)
		if err := errors.Join(sinceErr, untilErr, filter.Validate()); err != nil {
			return filter, usageError{err}
		}
		return filter, nil
	}
}

func parseMoment(written string) (time.Time, error) {
	if written == "" {
		return time.Time{}, nil
	}
	if age, err := parseDuration(strings.TrimPrefix(written, "-")); err == nil {
		return time.Now().Add(-age), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if moment, err := time.ParseInLocation(layout, written, time.Local); err == nil {
			return moment, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a time: write an age such as 30m or 7d, a date such as 2026-01-31, or an RFC 3339 time", written)
}
