package store

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"

	"github.com/ncruces/go-sqlite3"

	"example.com/remit/internal/policy"
	"example.com/remit/rebac"
)

// RuleSet is what one source says of one subject, relations aside.
type RuleSet struct {
	Subject rebac.Entity
	Source  Source
	// File is the policy file that the rule set came from. A Manual one has none.
	File  string
	Rules policy.Rules
}

// PutRules stores a rule set in place of the one with the same subject and source.
func (tx *Tx) PutRules(set RuleSet) error {
	rules, err := json.Marshal(set.Rules)
	if err != nil {
		return err
	}
	if set.Source != Manual || string(rules) != noRules {
		return tx.putEncodedRules(set, rules)
	}
	removed, err := tx.exec("DELETE FROM rules WHERE subject = ? AND source = ?", set.Subject.String(), string(Manual))
	if err != nil || removed == 0 {
		return err
	}
	return tx.keepKnown(set.Subject)
}

// RemoveRules deletes one rule set.
func (tx *Tx) RemoveRules(subject rebac.Entity, source Source) error {
	_, err := tx.exec("DELETE FROM rules WHERE subject = ? AND source = ?", subject.String(), string(source))
	return err
}

// noRules is the encoding of an empty rule set.
const noRules = "{}"

func rulesChecksum(rules []byte) string {
	return strconv.FormatUint(uint64(crc32.ChecksumIEEE(rules)), 10)
}

func (tx *Tx) putEncodedRules(set RuleSet, rules []byte) error {
	_, err := tx.exec("INSERT OR REPLACE INTO rules (subject, source, file, rules, checksum) VALUES (?, ?, ?, ?, ?)",
		set.Subject.String(), string(set.Source), set.File, string(rules), rulesChecksum(rules))
	return err
}

// RuleSets returns the rule sets of a subject, or of all if it is the zero Entity, less the grants that have expired.
func (tx *Tx) RuleSets(subject rebac.Entity) ([]RuleSet, error) {
	var sets []RuleSet
	where, args := Filter{Subject: subject}.where()
	err := tx.query("SELECT subject, source, file, rules, checksum FROM rules"+where+" ORDER BY 1, 2", args, func(row *sqlite3.Stmt) (err error) {
		set := RuleSet{Source: Source(row.ColumnText(1)), File: row.ColumnText(2)}
		if checksum := row.ColumnText(4); checksum != rulesChecksum(row.ColumnRawText(3)) {
			return fmt.Errorf("%w: the rules of %s do not match their checksum", errDamaged, row.ColumnText(0))
		}
		if set.Subject, err = rebac.ParseSubject(row.ColumnText(0)); err == nil {
			err = decodeStrictly(row.ColumnRawText(3), &set.Rules)
		}
		if err != nil {
			return fmt.Errorf("%w: %w", errDamaged, err)
		}
		set.Rules.Grants = slices.DeleteFunc(set.Rules.Grants, func(grant policy.Grant) bool { return hasPassed(grant.Expires, tx.now) })
		sets = append(sets, set)
		return nil
	})
	return sets, err
}

// EditManualRules lets edit change the subject's manual rules, whose path patterns are absolute.
func (tx *Tx) EditManualRules(subject rebac.Entity, edit func(*policy.Rules) error) error {
	sets, err := tx.RuleSets(subject)
	if err != nil {
		return err
	}
	manual := RuleSet{Subject: subject, Source: Manual}
	for _, set := range sets {
		if set.Source == Manual {
			manual = set
		}
	}
	if err := edit(&manual.Rules); err != nil {
		return err
	}
	return tx.PutRules(manual)
}

// decodeStrictly refuses an unknown key, which could be a restriction that this release would not enforce.
func decodeStrictly[T any](data []byte, into *T) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}
