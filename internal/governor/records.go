package governor

import (
	"os"
	"strings"
	"sync"

	"example.com/remit/internal/config"
	"example.com/remit/internal/store"
	"example.com/remit/rebac"
)

// recordSource returns the present record of an agent.
type recordSource func(agent string) (*store.Record, error)

// recordCache keeps records in memory for as long as the store's stamp stays the same and nothing in them expires.
type recordCache struct {
	store *store.Store
	read  recordSource

	mutex   sync.Mutex
	stamp   store.Stamp
	records map[string]*store.Record
}

func (c *recordCache) record(agent string) (*store.Record, error) {
	// Taken before the reading, a stamp can only be too old, which costs one more reading.
	stamp, isStamped := c.store.Stamp()
	c.mutex.Lock()
	record, isCurrent := c.records[agent], isStamped && stamp == c.stamp
	c.mutex.Unlock()
	if record != nil && isCurrent && !record.HasLapsed() {
		return record, nil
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

// recordFromFile returns the record that syncing the file into an empty store would give.
func recordFromFile(path, agent string) (*store.Record, error) {
	file, err := config.Load(path)
	if err != nil {
		return nil, err
	}
	return recordOf(file, agent)
}

func recordOf(file *config.File, agent string) (*store.Record, error) {
	userHome, _ := os.UserHomeDir()
	record := &store.Record{PolicyFiles: []string{file.Path}}
	for _, described := range file.Agents {
		if strings.HasPrefix(described.ID, agent+"/") {
			record.Subagents = append(record.Subagents, described.ID)
		}
		if described.ID != agent {
			continue
		}
		rules, err := settle(described.Rules, userHome)
		if err != nil {
			return nil, err
		}
		record.Known, record.Held = true, rebac.NewSet(described.Permissions...)
		record.Parts = []store.Part{{Rules: rules, File: file.Path, UserHome: userHome, Digest: store.Digest(file.Content)}}
	}
	return record, nil
}
