package store

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"time"

	"example.com/remit/internal/policy"
	"example.com/remit/rebac"
)

// Record is all that the store says of one subject, its teams' share included.
type Record struct {
	// Known is false for a subject with no rules and no relation, not even an expired one.
	Known bool      `json:"known"`
	Held  rebac.Set `json:"-"`
	// Parts are the rules from each source. The subject's own policy file comes first.
	Parts []Part `json:"parts"`
	// PolicyFiles are all the registered files, whichever agents they describe.
	PolicyFiles []string `json:"policyFiles"`
	// Subagents are the ids, of the form "parent/type", that have a policy of their own.
	Subagents []string `json:"subagents"`
	// Fleet is set on a member of a fleet.
	Fleet *Ceiling `json:"fleet,omitempty"`
	// ValidUntil is when the first of its relations and grants expires, if any does.
	ValidUntil time.Time `json:"validUntil,omitzero"`
}

// Part is a set of rules with what its relative patterns refer to.
type Part struct {
	Rules policy.Rules `json:"rules"`
	// Inherited is set for a team's rules.
	Inherited bool `json:"inherited,omitempty"`
	// File, UserHome and Digest describe the policy file as it was synced. Manual rules have none.
	File     string `json:"file,omitempty"`
	UserHome string `json:"userHome,omitempty"`
	Digest   string `json:"digest,omitempty"`
}

// Digest returns the fingerprint of a policy file's content.
func Digest(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

// Record reads an agent's record from the database.
func (s *Store) Record(agent string) (*Record, error) {
	record, _, err := s.stampedRecord(agent)
	return record, err
}

// Record gathers what the store says of a subject.
func (tx *Tx) Record(subject rebac.Entity) (*Record, error) {
	files, err := tx.Files()
	if err != nil {
		return nil, err
	}
	record := &Record{}
	for _, file := range files {
		record.PolicyFiles = append(record.PolicyFiles, file.Path)
	}
	var held []rebac.Permission
	holders, err := tx.eachRelationWithTeams(subject, func(relation Relation) {
		held = append(held, relation.Permission)
		record.endBy(relation.Expires)
	})
	if err != nil {
		return nil, err
	}
	record.Held = rebac.NewSet(held...)
	for _, holder := range holders {
		sets, err := tx.RuleSets(holder)
		if err != nil {
			return nil, err
		}
		for _, set := range sets {
			record.addPart(set, holder != subject, files)
		}
	}
	if record.Known = len(held) > 0 || len(record.Parts) > 0; !record.Known {
		// What has expired still counts, or a parent would free its subagents by losing the last of its policy.
		if record.Known, err = tx.hasAnyRelation(subject); err != nil {
			return nil, err
		}
	}
	if subject.Type == rebac.Agent {
		if record.Fleet, err = tx.ceiling(subject.ID); err != nil {
			return nil, err
		}
		record.Subagents, err = tx.agentsStartingWith(subject.ID + "/")
	}
	return record, err
}

func (r *Record) addPart(set RuleSet, inherited bool, files []File) {
	part := Part{Rules: set.Rules, Inherited: inherited, File: set.File}
	if i := slices.IndexFunc(files, func(file File) bool { return file.Path == set.File }); i >= 0 {
		part.UserHome, part.Digest = files[i].UserHome, Digest(files[i].Content)
	}
	r.Parts = append(r.Parts, part)
	for _, grant := range set.Rules.Grants {
		r.endBy(grant.Expires)
	}
}

// hasAnyRelation counts an expired one too.
func (tx *Tx) hasAnyRelation(subject rebac.Entity) (bool, error) {
	rows, err := tx.column("SELECT subject FROM relations WHERE subject = ? LIMIT 1", subject.String())
	return len(rows) > 0, err
}

// RelationsWithTeams returns the relations of a subject and of every team that
// it belongs to, directly or not, and those holders with the subject first.
func (tx *Tx) RelationsWithTeams(subject rebac.Entity) (all []Relation, holders []rebac.Entity, err error) {
	holders, err = tx.eachRelationWithTeams(subject, func(relation Relation) { all = append(all, relation) })
	return all, holders, err
}

func (tx *Tx) eachRelationWithTeams(subject rebac.Entity, visit func(Relation)) (holders []rebac.Entity, err error) {
	holders = []rebac.Entity{subject}
	for i := 0; i < len(holders) && err == nil; i++ {
		err = tx.eachRelation(Filter{Subject: holders[i]}, func(relation Relation) {
			if team := relation.Permission.Object; relation.Permission.Relation == rebac.Member && !slices.Contains(holders, team) {
				holders = append(holders, team)
			}
			visit(relation)
		})
	}
	return holders, err
}
