package egress

import (
	"encoding/json"
	"net/http"
	"net/url"
	"sync"

	"example.com/remit/rawx"
)

// mostLearnt bounds each of these memories. One that is full starts afresh.
const mostLearnt = 100_000

type memory[K, V comparable] struct {
	mutex   sync.Mutex
	entries map[K]V
}

func (m *memory[K, V]) put(key K, value V) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.entries == nil || len(m.entries) == mostLearnt {
		m.entries = map[K]V{}
	}
	m.entries[key] = value
}

func (m *memory[K, V]) get(key K) V {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.entries[key]
}

// nodes holds the repository of each object that a GraphQL response has named. A mutation names only objects.
type nodes struct{ memory[[2]string, string] }

func (n *nodes) learn(target Target, repos map[string]string) {
	for id, repo := range repos {
		n.put([2]string{target.String(), id}, repo)
	}
}

func (n *nodes) on(target Target) func(id string) string {
	return func(id string) string { return n.get([2]string{target.String(), id}) }
}

// links holds the requests that a permitted repository's LFS server has asked for. Forges keep large files on other hosts.
type links struct{ memory[string, bool] }

func (l *links) learn(response []byte, capability rawx.Capabilities) {
	var batch struct {
		Objects []struct {
			Actions map[string]struct{ Href string }
		}
	}
	_ = json.Unmarshal(response, &batch) // What does not parse names nothing.
	methods := map[string]string{"download": http.MethodGet}
	if capability == rawx.Write {
		methods = map[string]string{"upload": http.MethodPut, "verify": http.MethodPost}
	}
	for _, object := range batch.Objects {
		for action, method := range methods {
			if link, err := url.Parse(object.Actions[action].Href); err == nil && link.Scheme == "https" {
				l.put(link.Host, true)
				l.put(method+" "+link.Host+link.RequestURI(), true)
			}
		}
	}
}

func (l *links) hold(method string, address *url.URL) bool {
	return address.Scheme == "https" && l.get(method+" "+address.Host+address.RequestURI())
}

func (l *links) leadTo(target Target) bool {
	return l.get(target.String()) || target.Port == 443 && l.get(target.Host.Name)
}
