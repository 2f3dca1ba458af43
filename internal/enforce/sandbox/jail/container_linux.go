package jail

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// containerFix is for a container whose runtime refuses the system calls that make a sandbox.
const containerFix = "this container's seccomp or AppArmor profile forbids them: " +
	"start it with --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined"

func isInContainer() bool {
	return slices.ContainsFunc([]string{"/.dockerenv", "/run/.containerenv", "/run/secrets/kubernetes.io"}, func(marker string) bool {
		_, err := os.Lstat(marker)
		return err == nil
	})
}

// explainProc names the cause of a refused /proc. The kernel gives a new one only to those who can see all of the old one.
func explainProc(cause error) error {
	mounts, _ := os.ReadFile("/proc/thread-self/mountinfo")
	for line := range strings.Lines(string(mounts)) {
		const mountPoint = 4
		fields := strings.Fields(line)
		// A mount on binfmt_misc covers nothing, and most machines have one.
		if errors.Is(cause, unix.EPERM) && len(fields) > mountPoint && strings.HasPrefix(fields[mountPoint], "/proc/") && !strings.HasSuffix(fields[mountPoint], "/binfmt_misc") {
			return fmt.Errorf("the kernel refuses it (%w) because parts of /proc, such as %s, are masked, as in a container: "+
				"start the container with --security-opt systempaths=unconfined (Docker), --security-opt unmask=ALL (Podman) "+
				"or procMount: Unmasked (Kubernetes)", cause, fields[mountPoint])
		}
	}
	return cause
}
