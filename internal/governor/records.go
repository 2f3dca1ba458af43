package governor

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"example.com/remit/internal/state/store"
	"example.com/remit/internal/text"
)

// recordSource returns the present record of an agent.
type recordSource func(agent string) (*store.Record, error)

// recordCache keeps records in memory for as long as the store's stamp stays the same and nothing in them expires.
type recordCache struct {
	store *store.Store
	read  recordSource

	// reading is held while the store is read, and mutex guards what follows it.
	reading sync.Mutex
	mutex   sync.Mutex
	stamp   store.Stamp
	records map[string]*store.Record
}

func (c *recordCache) record(agent string) (*store.Record, error) {
	stamp, isStamped := c.store.Stamp()
	return c.recordAt(stamp, isStamped, agent)
}

// pinned returns a source for questions that have all been asked by now, which one stamp therefore serves.
func (c *recordCache) pinned() recordSource {
	stamp, isStamped := c.store.Stamp()
	if !isStamped {
		return c.record
	}
	return func(agent string) (*store.Record, error) { return c.recordAt(stamp, true, agent) }
}

func (c *recordCache) kept(stamp store.Stamp, agent string) *store.Record {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if record := c.records[agent]; record != nil && stamp == c.stamp && !record.HasLapsed() {
		return record
	}
	return nil
}

// recordAt takes a stamp from before the reading. That can only be too old, which costs one more reading.
func (c *recordCache) recordAt(stamp store.Stamp, isStamped bool, agent string) (*store.Record, error) {
	if isStamped {
		if record := c.kept(stamp, agent); record != nil {
			return record, nil
		}
		// Callers who all miss one large record would otherwise each read it.
		c.reading.Lock()
		defer c.reading.Unlock()
		if record := c.kept(stamp, agent); record != nil {
			return record, nil
		}
	}
	record, err := c.read(agent)
	// Unknown ids are not kept: anyone can invent them.
	if err == nil && isStamped && record.Known {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		if stamp != c.stamp {
			c.stamp, c.records = stamp, map[string]*store.Record{}
		}
		c.records[agent] = record
	}
	return record, err
}

// HasDrifted reports whether a policy file has changed since it had this digest.
func HasDrifted(path, digest string) bool {
	const mostHashed = 64 << 20 // far more than a policy file may hold
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > mostHashed {
		return true
	}
	content, err := os.ReadFile(path)
	return err != nil || store.Digest(content) != digest
}

// Notice says how an agent's policy differs from what a person might take it for, and is otherwise "".
func (g *Governor) Notice(agent string) (string, error) {
	record, err := g.records(agent)
	if err != nil {
		return "", err
	}
	if i := slices.IndexFunc(record.Parts, func(part store.Part) bool { return part.IsUsers }); i >= 0 {
		file := filepath.Join(record.Parts[i].Project, "remit.yaml")
		if record.Parts[i].Project == "" {
			return "this folder is no project, so none of its files is granted. Start the session in a project's folder.", nil
		}
		if _, err := os.Lstat(file); err == nil && !slices.Contains(record.PolicyFiles, file) {
			return text.Printable(fmt.Sprintf("%s has no effect until you have read it and run: remit permissions sync %s", file, text.ShellWord(file))), nil
		}
	}
	return Ruling{DriftedFile: g.driftedFile(record)}.Explain(), nil
}

func (g *Governor) driftedFile(record *store.Record) string {
	for _, part := range record.Parts {
		if g.policyFile == "" && part.File != "" && HasDrifted(part.File, part.Digest) {
			return part.File
		}
	}
	return ""
}
