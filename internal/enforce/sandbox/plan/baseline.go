package plan

// Baseline returns what every confined call may read without a grant: the
// system's programs and the settings that they need to start. It names parts of
// /etc, because root owns the rest and a sandbox run by root could read it.
// `never` binds the baseline as it does any grant.
func Baseline() []string {
	return []string{
		"/usr/**", "/bin/**", "/sbin/**", "/lib/**", "/lib32/**", "/lib64/**", "/nix/store/**",
		"/etc/alternatives/**", "/etc/ld.so.cache", "/etc/passwd", "/etc/group", "/etc/nsswitch.conf", "/etc/hosts",
		"/etc/services", "/etc/protocols", "/etc/localtime", "/etc/timezone", "/etc/os-release", "/etc/debian_version",
		"/etc/mime.types", "/etc/magic", "/etc/gitconfig", "/etc/profile", "/etc/bash.bashrc", "/etc/inputrc",
		"/etc/terminfo/**", "/etc/fonts/**", "/etc/java*/**", "/etc/perl/**", "/etc/python3*/**",
		"/etc/ssl/certs/**", "/etc/ssl/cert.pem", "/etc/ssl/openssl.cnf", "/etc/ca-certificates/**",
		"/etc/pki/ca-trust/**", "/etc/pki/tls/certs/**", "/etc/pki/tls/cert.pem", "/etc/crypto-policies/**",
		"/sys/devices/system/cpu/**",
	}
}

const (
	// UsualTemp is where the private temporary folder appears, unless a grant shows the real one there.
	UsualTemp = "/tmp"
	// SpareTemp is where it appears otherwise.
	SpareTemp = "/dev/tmp"
)
