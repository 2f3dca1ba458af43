package store

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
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
	// IsUsers is set for those of the user's own file.
	IsUsers bool `json:"isUsers,omitempty"`
	// Project is the folder that "./" stands for, and UserHome the one that "~" does. Manual rules have neither.
	Project  string `json:"project,omitempty"`
	UserHome string `json:"userHome,omitempty"`
	// File and Digest describe the policy file as it was synced, for the rules that it writes out.
	File   string `json:"file,omitempty"`
	Digest string `json:"digest,omitempty"`
}

// EveryProject returns the subject that holds what the user's own file says.
func EveryProject() rebac.Entity { return rebac.Entity{Type: rebac.Team, ID: "every-project"} }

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
	files, err := tx.origins()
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
	var sets []RuleSet
	for _, holder := range holders {
		own, err := tx.RuleSets(holder)
		if err != nil {
			return nil, err
		}
		sets = append(sets, own...)
	}
	record.AddParts(subject, sets, files)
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

// AddParts gives a subject's record its rule sets and those of its teams. Files are the registered ones.
func (r *Record) AddParts(subject rebac.Entity, sets []RuleSet, files []Origin) {
	find := func(holder rebac.Entity, source Source) RuleSet { return Find(sets, holder, source) }
	own, users := find(subject, Config), find(EveryProject(), Config)
	ownPreset, usersPreset := find(subject, Preset).File != "", find(EveryProject(), Preset).File != ""
	for _, set := range sets {
		part := Part{Rules: set.Rules, Inherited: set.Subject != subject, IsUsers: set.Subject == EveryProject() && set.Subject != subject}
		origin, anchor := set.File, set.File
		switch {
		case set.Source == Preset && !part.IsUsers && usersPreset, set.Source == Found && !part.IsUsers && !ownPreset && !usersPreset:
			continue // The preset counts once, and its facts only with it.
		case set.Source == Found:
			origin = cmp.Or(users.File, own.File)
			// A file's grant replaces the preset's of the same id, but a project's does not replace the user's.
			replacing := own
			if part.IsUsers || !ownPreset {
				replacing = users
			}
			part.Rules.Grants = policy.GrantsBesides(part.Rules.Grants, replacing.Rules.Grants)
		}
		if part.IsUsers {
			anchor = find(subject, Found).File
		}
		if anchor != "" {
			part.Project = filepath.Dir(anchor)
		}
		if i := slices.IndexFunc(files, func(file Origin) bool { return file.Path == origin }); i >= 0 {
			if part.UserHome = files[i].UserHome; set.Source == Config {
				part.File, part.Digest = origin, files[i].Digest
			}
		}
		r.Parts = append(r.Parts, part)
		for _, grant := range set.Rules.Grants {
			r.endBy(grant.Expires)
		}
	}
}

// Find returns a subject's rule set from one source, or the zero RuleSet.
func Find(sets []RuleSet, subject rebac.Entity, source Source) RuleSet {
	if i := slices.IndexFunc(sets, func(set RuleSet) bool { return set.Subject == subject && set.Source == source }); i >= 0 {
		return sets[i]
	}
	return RuleSet{}
}

// isUnderUsersFile reports whether the user's own file is synced, and bears on a subject.
func (tx *Tx) isUnderUsersFile(subject rebac.Entity) (bool, error) {
	rows, err := tx.column("SELECT subject FROM rules WHERE subject = ?1 AND source = ?2 UNION SELECT subject FROM rules WHERE subject = ?3 AND source = ?4",
		subject.String(), string(Found), EveryProject().String(), string(Config))
	return len(rows) == 2, err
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
	isUnder, err := tx.isUnderUsersFile(subject)
	if isUnder {
		holders = append(holders, EveryProject())
	}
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
