package store

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/relindex"
	"example.com/remit/rebac"
)

// Membership is how this home belongs to a fleet. Its paths are absolute.
type Membership struct {
	Name  string `json:"name"`
	URL   string `json:"url"`
	Creds string `json:"creds,omitempty"`
	CA    string `json:"ca,omitempty"`
	// UserHome is what "~" means in the fleet's policy.
	UserHome string `json:"userHome"`
}

// Fleet is a membership, and the edition of the fleet's policy that is mirrored.
type Fleet struct {
	Membership
	Version   uint64    `json:"version"`
	Published time.Time `json:"published"`
	// MaxStaleness is how long the mirror holds without word from the fleet. 0 means for ever.
	MaxStaleness time.Duration `json:"maxStaleness,omitempty"`
}

// FleetEntry is what the fleet's policy says of the agents that one pattern matches.
type FleetEntry struct {
	Permissions []rebac.Permission `json:"permissions"`
	Rules       policy.Rules       `json:"rules"`
}

// Ceiling is the fleet's part of an agent's record.
type Ceiling struct {
	Version      uint64        `json:"version"`
	MaxStaleness time.Duration `json:"maxStaleness,omitempty"`
	UserHome     string        `json:"userHome"`
	// Held is for [relindex.View]. It is empty if no entry matches the agent.
	Held  []byte       `json:"held,omitempty"`
	Rules policy.Rules `json:"rules"`
}

// fleetKey is the row that holds the Fleet. Each other row holds a FleetEntry, under an agent pattern.
const fleetKey = ""

// PutFleet replaces the mirror.
func (tx *Tx) PutFleet(fleet Fleet, entries map[string]FleetEntry) error {
	if err := tx.RemoveFleet(); err != nil {
		return err
	}
	for pattern, entry := range entries {
		if err := putFleetRow(tx, pattern, entry); err != nil {
			return err
		}
	}
	return putFleetRow(tx, fleetKey, fleet)
}

// RemoveFleet ends the membership.
func (tx *Tx) RemoveFleet() error {
	_, err := tx.exec("DELETE FROM fleet")
	return err
}

// Fleet returns nil if the home belongs to none.
func (tx *Tx) Fleet() (*Fleet, error) { return fleetRow[Fleet](tx, fleetKey) }

// ceiling returns the entry that names the agent, or else the one with the longest pattern that matches.
func (tx *Tx) ceiling(agent string) (*Ceiling, error) {
	fleet, err := tx.Fleet()
	if fleet == nil {
		return nil, err
	}
	ceiling := &Ceiling{Version: fleet.Version, MaxStaleness: fleet.MaxStaleness, UserHome: fleet.UserHome}
	parent, _, _ := strings.Cut(agent, "/")
	patterns, err := tx.column(`
		SELECT key FROM fleet WHERE key != '' AND (key = ?1 OR key = substr(?1, 1, length(key) - 1) || '*')
		ORDER BY key = ?1 DESC, length(key) DESC LIMIT 1`, parent)
	if len(patterns) == 0 {
		return ceiling, err
	}
	entry, err := fleetRow[FleetEntry](tx, patterns[0])
	if err != nil {
		return nil, err
	}
	held := rebac.NewSet(entry.Permissions...)
	ceiling.Rules, ceiling.Held = entry.Rules, relindex.Append(nil, &held)
	return ceiling, nil
}

func fleetChecksum(key string, value []byte) string {
	return strconv.FormatUint(uint64(crc32.Update(crc32.ChecksumIEEE([]byte(key)), crc32.IEEETable, value)), 10)
}

func putFleetRow[Value Fleet | FleetEntry](tx *Tx, key string, value Value) error {
	encoded, err := json.Marshal(value)
	if err == nil {
		_, err = tx.exec("INSERT INTO fleet (key, value, checksum) VALUES (?, ?, ?)", key, string(encoded), fleetChecksum(key, encoded))
	}
	return err
}

func fleetRow[Value Fleet | FleetEntry](tx *Tx, key string) (value *Value, err error) {
	err = tx.query("SELECT value, checksum FROM fleet WHERE key = ?", []string{key}, func(row *sqlite3.Stmt) error {
		if checksum := row.ColumnText(1); checksum != fleetChecksum(key, row.ColumnRawText(0)) {
			return fmt.Errorf("%w: the fleet's policy does not match its checksum", errDamaged)
		}
		return decodeStrictly(row.ColumnRawText(0), &value)
	})
	return value, err
}
