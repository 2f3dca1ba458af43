package sandbox

import (
	"slices"
	"testing"
)

func TestRemitsOwnRefusalIsNoMissedRead(t *testing.T) {
	got := complainedOf([]byte(`remit: docker: Permission denied: agent:dev requires read on path:/srv/a (no grant covers it)
Permission denied: agent:dev requires write on path:/srv/a (no grant covers it)
cat: /srv/b: Permission denied
wrote /srv/c`))
	if !slices.Equal(got, []string{"/srv/b"}) {
		t.Errorf("got %q", got)
	}
}
