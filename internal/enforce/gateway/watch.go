package gateway

import (
	"cmp"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// watch ends a session whose server hangs, if there is a timeout, and tells the client when the policy changes its tools.
// A call may take any time, so long as the server answers a ping.
func (s *session) watch() {
	ticker := time.NewTicker(max(min(time.Second, cmp.Or(s.Timeout, time.Hour)/10), time.Millisecond))
	defer ticker.Stop()
	lastSign, pinged := time.Now(), false
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-ticker.C:
		}
		server := s.server.Load()
		switch silence := time.Since(lastSign); {
		case s.Timeout == 0 || s.heard.Swap(false) || !server.owesAnAnswer() || s.client.owesAnAnswer():
			lastSign, pinged = time.Now(), false
		case silence > s.Timeout && pinged:
			s.stop(fmt.Errorf("the MCP server has answered nothing for %v, not even a ping, and was stopped (see --timeout)", s.Timeout))
		case silence > s.Timeout/2 && !pinged:
			pinged = true
			// The write blocks if the server has stopped reading.
			go server.relay(ownRequest("ping", object{}), func(*jsonrpc.Response) {})
		}
		if s.toolsHaveChanged() {
			s.tellOfTools()
		}
	}
}
