//go:build integration

package harness

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// startIsolated starts the command in a new network namespace, as the same user.
func startIsolated(command *exec.Cmd) error {
	attributes := &syscall.SysProcAttr{Cloneflags: unix.CLONE_NEWNET}
	if HostNames != nil {
		attributes.Unshareflags = unix.CLONE_NEWNS
	}
	if uid, gid := os.Getuid(), os.Getgid(); uid != 0 {
		attributes.Cloneflags |= unix.CLONE_NEWUSER
		attributes.UidMappings = []syscall.SysProcIDMap{{ContainerID: uid, HostID: uid, Size: 1}}
		attributes.GidMappings = []syscall.SysProcIDMap{{ContainerID: gid, HostID: gid, Size: 1}}
		attributes.AmbientCaps = []uintptr{unix.CAP_NET_ADMIN}
		if HostNames != nil {
			attributes.AmbientCaps = append(attributes.AmbientCaps, unix.CAP_SYS_ADMIN)
		}
	}
	command.SysProcAttr = attributes
	if err := command.Start(); err != nil {
		return fmt.Errorf("the tests need a network namespace of their own, and so root or unprivileged user namespaces: %w", err)
	}
	return nil
}

// HostNames lead to loopback, where any user may then listen at any port, if a test package sets them before [MainUnprivileged].
// The package gets a mount namespace of its own for /etc/hosts.
var HostNames []string

func nameHosts() error {
	if HostNames == nil {
		return nil
	}
	hosts := filepath.Join(os.TempDir(), "hosts")
	return cmp.Or(
		os.WriteFile(hosts, []byte("127.0.0.1 localhost "+strings.Join(HostNames, " ")+"\n"), 0o644),
		unix.Mount(hosts, "/etc/hosts", "", unix.MS_BIND, ""),
		os.WriteFile("/proc/sys/net/ipv4/ip_unprivileged_port_start", []byte("0"), 0o644))
}

// raiseLoopback brings up the interface that a new network namespace leaves down.
func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(socket)
	loopback, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	if err := unix.IoctlIfreq(socket, unix.SIOCGIFFLAGS, loopback); err != nil || loopback.Uint16()&unix.IFF_UP != 0 {
		return err
	}
	loopback.SetUint16(loopback.Uint16() | unix.IFF_UP)
	if err := unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback); err != nil {
		return fmt.Errorf("bringing up loopback, which AppArmor may forbid in a user namespace: %w", err)
	}
	return nil
}
