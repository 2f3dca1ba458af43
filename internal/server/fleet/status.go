package fleet

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// Status is the state of a fleet.
type Status struct {
	Version   uint64         `json:"version"`
	Published time.Time      `json:"published"`
	Members   []MemberStatus `json:"members"`
}

// MemberStatus is what a member last said of itself.
type MemberStatus struct {
	Name string `json:"name"`
	heartbeat
	// Lag is how many versions it is behind.
	Lag  uint64    `json:"lag"`
	Seen time.Time `json:"seen"`
}

// Status returns the newest version and every member, in order of name.
func (c *Client) Status(ctx context.Context) (status Status, err error) {
	status.Members = []MemberStatus{}
	err = c.do(ctx, func(ctx context.Context) error {
		members, err := c.js.KeyValue(ctx, membersBucket)
		if err != nil {
			return err
		}
		watcher, err := members.WatchAll(ctx)
		if err != nil {
			return err
		}
		defer watcher.Stop() //nolint:errcheck // The server drops it with the connection.
		for entry := range watcher.Updates() {
			if entry == nil {
				break
			}
			member := MemberStatus{Name: entry.Key(), Seen: entry.Created().UTC()}
			status.Members = slices.DeleteFunc(status.Members, func(m MemberStatus) bool { return m.Name == member.Name })
			if json.Unmarshal(entry.Value(), &member.heartbeat) != nil {
				member.Problem = "its report cannot be read"
			}
			// A member that an admin has removed has no value.
			if len(entry.Value()) > 0 {
				status.Members = append(status.Members, member)
			}
		}
		bucket, err := c.js.Stream(ctx, policyStream)
		if err == nil {
			status.Version, status.Published = bucket.CachedInfo().State.LastSeq, bucket.CachedInfo().State.LastTime
		}
		return err
	})
	for i, member := range status.Members {
		status.Members[i].Lag = status.Version - min(member.Version, status.Version)
	}
	slices.SortFunc(status.Members, func(a, b MemberStatus) int { return strings.Compare(a.Name, b.Name) })
	return status, err
}

// heartbeat is what a member says of itself.
type heartbeat struct {
	// Version is 0 if the member failed to join.
	Version   uint64 `json:"version"`
	Unshipped uint64 `json:"unshipped"`
	Problem   string `json:"problem,omitempty"`
}

func report(ctx context.Context, js jetstream.JetStream, name string, beat heartbeat) error {
	value, err := json.Marshal(beat)
	if err == nil {
		_, err = js.Publish(ctx, statusSubject+name, value)
	}
	return err
}
