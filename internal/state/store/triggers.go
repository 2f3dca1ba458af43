package store

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"
)

// Trigger says what to do when an event is published.
type Trigger struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Owner is an agent. It is empty for a trigger that a person keeps.
	Owner    string        `json:"owner,omitempty"`
	Topic    string        `json:"topic"`
	Message  string        `json:"message"`
	Cooldown time.Duration `json:"cooldown"`
	Webhook  string        `json:"webhook,omitempty"`
	Exec     string        `json:"exec,omitempty"`
	// Dir is the folder that Exec runs in.
	Dir     string `json:"dir,omitempty"`
	Enabled bool   `json:"enabled"`
	// Since is when it was added or last enabled. Earlier events do not set it off.
	Since time.Time `json:"since"`
}

// DeniedTopic is the topic of denials.
const DeniedTopic = "ravi.audit.denied"

// HearsDenials reports whether the trigger's topic matches [DeniedTopic]. NATS's own matcher is too large for the hook, which prunes the log.
func (t Trigger) HearsDenials() bool {
	words, denied := strings.Split(t.Topic, "."), strings.Split(DeniedTopic, ".")
	if last := len(words) - 1; words[last] == ">" && last < len(denied) {
		words, denied = words[:last], denied[:last]
	}
	return slices.EqualFunc(words, denied, func(word, wanted string) bool { return word == "*" || word == wanted })
}

// StateFile is where the daemon of a home keeps one kind of the trigger's progress.
func (t Trigger) StateFile(home, kind string) string {
	return filepath.Join(home, "daemon", "triggers", t.ID+"."+kind)
}

// PutTrigger stores a trigger in place of any with its id.
func (tx *Tx) PutTrigger(trigger Trigger) error {
	definition, err := json.Marshal(trigger)
	if err == nil {
		_, err = tx.exec("INSERT INTO triggers (id, definition) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET definition = ?2", trigger.ID, string(definition))
	}
	return err
}

// RemoveTrigger deletes a trigger.
func (tx *Tx) RemoveTrigger(id string) error {
	_, err := tx.exec("DELETE FROM triggers WHERE id = ?", id)
	return err
}

// Triggers returns every trigger, oldest first.
func (tx *Tx) Triggers() ([]Trigger, error) {
	var triggers []Trigger
	err := tx.query("SELECT definition FROM triggers ORDER BY rowid", nil, func(row *sqlite3.Stmt) error {
		var trigger Trigger
		if err := decodeStrictly(row.ColumnRawText(0), &trigger); err != nil {
			return fmt.Errorf("%w: %w", errDamaged, err)
		}
		triggers = append(triggers, trigger)
		return nil
	})
	return triggers, err
}
