package daemon

import (
	"crypto/subtle"
	"fmt"
	"net"
	"os"
	"runtime"
	"strconv"
	"strings"

	"github.com/nats-io/nats-server/v2/server"

	"example.com/remit/internal/server/events"
)

// admission says who may use the embedded server: whoever has the token, and to hear denials, the user's own programs.
type admission struct {
	token        string
	isOnLoopback bool
	user         int
}

// Check implements [server.Authentication].
func (a *admission) Check(client server.ClientAuthentication) bool {
	if given := client.GetOpts(); given.Username != "" || given.Password != "" {
		return given.Username == natsUser && subtle.ConstantTimeCompare([]byte(given.Password), []byte(a.token)) == 1
	}
	from, isTCP := client.RemoteAddress().(*net.TCPAddr)
	// Only Linux tells whose a connection is.
	if !a.isOnLoopback || !isTCP || runtime.GOOS == "linux" && !ownsPort(a.user, from.Port) {
		return false
	}
	client.RegisterUser(&server.User{Username: "anonymous", Permissions: &server.Permissions{
		Publish:   &server.SubjectPermission{Deny: []string{">"}},
		Subscribe: &server.SubjectPermission{Allow: []string{events.DeniedSubject}},
	}})
	return true
}

// ownsPort reports whether every open TCP socket on a port of this machine is a user's, and there is one.
func ownsPort(user, port int) (owns bool) {
	const localColumn, userColumn, inodeColumn = 1, 7, 9
	suffix := fmt.Sprintf(":%04X", port)
	// The kernel can pass over a socket while others come and go.
	for attempt := 0; attempt < 3 && !owns; attempt++ {
		for _, table := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
			content, _ := os.ReadFile(table) // One that is missing lists nothing.
			for line := range strings.Lines(string(content)) {
				if columns := strings.Fields(line); len(columns) > inodeColumn && strings.HasSuffix(columns[localColumn], suffix) && columns[inodeColumn] != "0" {
					if owns = columns[userColumn] == strconv.Itoa(user); !owns {
						return false
					}
				}
			}
		}
	}
	return owns
}
