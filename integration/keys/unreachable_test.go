//go:build integration && linux

package keys

import (
	"os"
	"strings"
	"testing"
)

// Root can enter any folder, so this needs the ordinary user that these tests run as.
func TestAKeyFileThatCannotBeReachedIsHiddenWithItsFolder(t *testing.T) {
	t.Parallel()
	w := newStubWorld(t)
	w.Write("remit.yaml", strings.Replace(stubPolicy, "./.env]", "./**/.env]", 1))
	w.Remit("permissions", "sync", "remit.yaml")
	w.Write("listed/.env", apiKey)
	w.Write("look.sh", "echo started; chmod 755 listed; cat listed/.env")
	w.Run(w.Command("chmod", "444", "listed"))
	t.Cleanup(func() { _ = os.Chmod(w.Path("listed"), 0o755) })
	if output := w.call("sh look.sh"); !strings.Contains(output, "started") || strings.Contains(output, apiKey) {
		t.Errorf("the call printed %q", output)
	}
	if control := w.bare("sh look.sh"); !strings.Contains(control, apiKey) {
		t.Errorf("the control printed %q", control)
	}
}
