package jail

import (
	"errors"
	"net"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/enforce/sandbox/stub"
)

// StubsFolder returns the real folder that every view shows at [stub.Links].
func StubsFolder(stateDir string) string { return filepath.Join(stateDir, "stubs") }

// ListenForStubs listens at [stub.Socket]. It must come before any launch, which could take the name.
func (j *Jail) ListenForStubs() (net.Listener, error) {
	return askForSocket(j, request{ListenForStubs: true}, net.FileListener)
}

// mountStubs shows this program and the links to it.
func (b *builder) mountStubs(stateDir string) error {
	program, err := os.Executable()
	if err == nil {
		err = os.MkdirAll(StubsFolder(stateDir), 0o700)
	}
	for _, mount := range [][2]string{{program, stub.Program}, {StubsFolder(stateDir), stub.Links}} {
		var tree int
		if err == nil {
			tree, err = b.bind(mount[0], false)
		}
		if err == nil {
			err = b.attach(tree, mount[1])
		}
	}
	// Remit may have been removed since the session began.
	if errors.Is(err, unix.ENOENT) {
		return nil
	}
	return err
}
