package governor

import (
	"os"
	"sync"

	"example.com/remit/internal/state/store"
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

// DriftNotice says so if an agent's policy file has changed since it was synced, and is otherwise "".
func (g *Governor) DriftNotice(agent string) (string, error) {
	record, err := g.records(agent)
	if err != nil {
		return "", err
	}
	return Ruling{DriftedFile: g.driftedFile(record)}.Explain(), nil
}

func (g *Governor) driftedFile(record *store.Record) string {
	if g.policyFile != "" || len(record.Parts) == 0 {
		return ""
	}
	if own := record.Parts[0]; own.File != "" && HasDrifted(own.File, own.Digest) {
		return own.File
	}
	return ""
}
