package toolchain

import (
	"slices"
	"strings"

	"example.com/remit/rawx"
)

// systemFolders hold the programs that came with the machine.
var systemFolders = folderSet{"/usr": true, "/bin": true, "/sbin": true, "/lib": true, "/lib32": true, "/lib64": true, "/nix/store": true}

// Baseline returns what every confined call may read on any machine: the system's programs,
// and the settings that they need to start. `never` binds it as it does any grant.
func Baseline() []string {
	return []string{
		"/usr/**", "/bin/**", "/sbin/**", "/lib/**", "/lib32/**", "/lib64/**", "/nix/store/**",
		"/etc/alternatives/**", "/etc/ld.so.cache", "/etc/passwd", "/etc/group", "/etc/nsswitch.conf", "/etc/hosts",
		"/etc/ssl/certs/**", "/etc/ssl/cert.pem", "/etc/ssl/openssl.cnf", "/etc/ca-certificates/**",
		"/etc/pki/ca-trust/**", "/etc/pki/tls/certs/**", "/etc/pki/tls/cert.pem",
		"/sys/devices/system/cpu/**",
	}
}

// Identity returns the files that only say what kind of machine this is, as a client does in each session.
func Identity() []string {
	return []string{
		"/etc/os-release", "/usr/lib/os-release", "/etc/lsb-release", "/etc/debian_version", "/etc/alpine-release", "/etc/redhat-release",
		"/proc/cpuinfo", "/proc/meminfo", "/proc/version", "/System/Library/CoreServices/SystemVersion.plist",
	}
}

var baselineSettings = slices.DeleteFunc(Baseline(), func(pattern string) bool { return !strings.HasPrefix(pattern, "/etc/") })

func isInBaseline(name string) bool {
	return systemFolders.holds(name) || slices.ContainsFunc(baselineSettings, rawx.Resource{Kind: rawx.Path, Name: name}.Matches)
}
