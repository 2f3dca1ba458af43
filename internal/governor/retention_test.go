package governor_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"example.com/remit/internal/governor/governortest"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/state/store"
)

func TestRetentionKeepsWhatATriggerHasYetToFireOn(t *testing.T) {
	for name, c := range map[string]struct {
		topic, causedBy                 string
		isOff, isDone, isNewer, awaited bool
	}{
		"undelivered":         {topic: "ravi.audit.denied", awaited: true},
		"by wildcards":        {topic: "*.audit.>", awaited: true},
		"delivered":           {topic: ">", isDone: true},
		"disabled":            {topic: ">", isOff: true},
		"added later":         {topic: ">", isNewer: true},
		"caused by a trigger": {topic: ">", causedBy: "t0"},
		"a shorter topic":     {topic: "ravi.*"},
		"a longer topic":      {topic: "ravi.audit.denied.>"},
	} {
		t.Run(name, func(t *testing.T) {
			w := governortest.New(t, "agents: {dev: {tools: [Read]}}")
			trigger := store.Trigger{ID: "t1", Topic: c.topic, Enabled: !c.isOff, Since: time.Now().Add(-time.Minute)}
			if c.isNewer {
				trigger.Since = time.Now().Add(time.Minute)
			}
			denial := &audit.Entry{Agent: "dev", Trigger: c.causedBy, Decision: policy.Decision{Verdict: policy.Deny}}
			err := errors.Join(
				w.Update(func(tx *store.Tx) (string, error) { return "", tx.PutTrigger(trigger) }),
				w.Log().Append(denial), w.Log().SetRetention(audit.Retention{Size: 1}),
			)
			if cursor := filepath.Join(w.Home(), "daemon", "triggers", "t1.cursor"); c.isDone {
				err = errors.Join(err, os.MkdirAll(filepath.Dir(cursor), 0o700), os.WriteFile(cursor, []byte(denial.ID), 0o600))
			}
			if _, pruneErr := w.PruneLog(); errors.Join(err, pruneErr) != nil {
				t.Fatal(err, pruneErr)
			}
			if _, err := w.Log().Find(denial.ID); (err == nil) != c.awaited {
				t.Errorf("looking for the denial: %v", err)
			}
		})
	}
}
