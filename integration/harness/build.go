//go:build integration

package harness

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// Build puts Remit's binaries in a folder, with extra flags for `go build`. They are built as for a
// release, whatever flags the tests have, and in the product's module, so with its versions of each library.
func Build(folder string, flags ...string) error {
	locate := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "example.com/remit")
	locate.Stderr = os.Stderr
	module, err := locate.Output()
	if err != nil {
		return fmt.Errorf("finding Remit's module: %w", err)
	}
	build := exec.Command("go", "build", "-race=false", "-o", folder+"/")
	build.Args = append(append(build.Args, flags...), "./cmd/...")
	build.Dir = strings.TrimSuffix(string(module), "\n")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building Remit: %w\n%s", err, output)
	}
	return nil
}
