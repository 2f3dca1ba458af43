package cli

import (
	"testing"

	"example.com/remit/internal/server/daemon"
)

func TestAJoinedServersFilesGoWithIt(t *testing.T) {
	for nats, wantCreds := range map[string]string{daemon.DefaultNATS: "", "tls://b.example": "/ops.nk"} {
		options := daemon.Options{NATS: "tls://a.example", NATSCreds: "/ops.nk", HTTP: daemon.DefaultHTTP}
		restart := new(app).launchCommand("restart", "", nil)
		if err := restart.ParseFlags([]string{"--nats", nats}); err != nil {
			t.Fatal(err)
		}
		if err := applyDaemonFlags(restart, &options); err != nil || options.NATSCreds != wantCreds {
			t.Errorf("--nats %s: %+v, %v", nats, options, err)
		}
	}
}
