// Package trigger reacts to events: it records a firing, publishes it for an
// agent runtime, and may call a webhook or run a command.
package trigger

import (
	"crypto/rand"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"github.com/nats-io/nats-server/v2/server"

	"example.com/remit/internal/state/store"
)

const (
	firedPrefix = "remit.triggers.fired."
	// FiredSubjects matches the subjects that firings are published to. The last token is the trigger's id.
	FiredSubjects = firedPrefix + "*"

	longestName, longestText = 200, 16 << 10
)

// NewID returns an id that is fit for a subject and a file name.
func NewID() string { return strings.ToLower(rand.Text()[:8]) }

// Validate refuses a trigger that could not work.
func Validate(t store.Trigger) error {
	switch {
	case strings.TrimSpace(t.Name) == "" || len(t.Name) > longestName:
		return fmt.Errorf("a trigger's name takes 1 to %d bytes", longestName)
	case strings.TrimSpace(t.Message) == "":
		return errors.New("the message is empty")
	case max(len(t.Message), len(t.Exec), len(t.Webhook)) > longestText:
		return fmt.Errorf("a message, command or URL takes %d KiB at most", longestText>>10)
	case t.Cooldown < 0:
		return errors.New("the cooldown is negative")
	}
	if t.Webhook != "" {
		if parsed, err := url.Parse(t.Webhook); err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
			return errors.New("the webhook is not an http or https URL")
		}
	}
	return validateTopic(t.Topic)
}

func validateTopic(topic string) error {
	if !server.IsValidSubject(topic) || len(topic) > longestName || strings.ContainsFunc(topic, unicode.IsControl) {
		return fmt.Errorf("%q is not a NATS subject: write words with dots between, * for any one word, or > for the rest", topic)
	}
	for word := range strings.SplitSeq(topic, ".") {
		if len(word) > 1 && strings.ContainsAny(word, "*>") {
			return fmt.Errorf("%q would match only itself: a wildcard is a whole word, as in ravi.audit.*", topic)
		}
	}
	if isInternal(topic) {
		return fmt.Errorf("%q carries firings or NATS's own traffic, so a trigger on it would set itself off", topic)
	}
	return nil
}

// isInternal reports whether a subject is one that a firing itself causes messages on.
func isInternal(subject string) bool {
	return strings.HasPrefix(subject, "remit.triggers.") || strings.HasPrefix(subject, "$") || strings.HasPrefix(subject, "_INBOX.")
}
