package daemon

import (
	"os"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

func TestAnotherUserNeedsTheToken(t *testing.T) {
	for _, isOwn := range []bool{true, false} {
		gate := &admission{token: "dummy", isOnLoopback: true, user: os.Geteuid()}
		if !isOwn {
			gate.user++
		}
		s, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true, CustomClientAuthentication: gate})
		if err != nil {
			t.Fatal(err)
		}
		s.Start()
		t.Cleanup(s.Shutdown)
		if !s.ReadyForConnections(time.Minute) {
			t.Fatal("the server did not start")
		}
		for _, c := range []struct {
			user, password string
			isAdmitted     bool
		}{{"", "", isOwn}, {natsUser, "dummy", true}, {natsUser, "wrong", false}, {natsUser, "", false}} {
			conn, err := nats.Connect(s.ClientURL(), nats.UserInfo(c.user, c.password))
			if conn.Close(); (err == nil) != c.isAdmitted {
				t.Errorf("the daemon's own user: %v, %+v: %v", isOwn, c, err)
			}
		}
	}
}
