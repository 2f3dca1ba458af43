package console

import (
	"errors"
	"net/http"
	"time"

	"example.com/remit/internal/policy"
)

const (
	barCount = 60
	// mostCounted bounds what the chart reads.
	mostCounted = 100_000
)

type chart struct {
	Bars []bar `json:"bars"`
	// CountedFrom is set if the log was too long to count back to the first bar.
	CountedFrom time.Time `json:"countedFrom,omitzero"`
}

type bar struct {
	Start  time.Time              `json:"start"`
	Counts map[policy.Verdict]int `json:"counts"`
}

func (c *console) chart(r *http.Request) (chart, error) {
	span, err := time.ParseDuration(r.URL.Query().Get("span"))
	if err != nil || span < time.Minute {
		return chart{}, badRequest(errors.New("span is a length of time of a minute or more, such as 1h"))
	}
	width := span / barCount
	start := time.Now().Truncate(width).Add(width - span)
	result := chart{Bars: make([]bar, barCount)}
	for i := range result.Bars {
		result.Bars[i] = bar{start.Add(time.Duration(i) * width), map[policy.Verdict]int{}}
	}
	log := c.governor.Log()
	head, err := log.Head()
	if err != nil {
		return chart{}, err
	}
	after := head.Seq - min(head.Seq, mostCounted)
	for tick, err := range log.Ticks(after, head.Seq+1, r.URL.Query().Get("agent")) {
		if err != nil || tick.Time.Before(start) {
			return result, err
		}
		result.Bars[min(tick.Time.Sub(start)/width, barCount-1)].Counts[tick.Verdict]++
	}
	// Every entry counted was in the span. If the one before them is too, the count stopped short.
	for oldest, err := range log.Ticks(after-min(after, 1), after+1, "") {
		if err == nil && oldest.Time.After(start) {
			result.CountedFrom = oldest.Time
		}
	}
	return result, nil
}
