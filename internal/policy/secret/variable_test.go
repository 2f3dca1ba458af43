package secret

import (
	"strings"
	"testing"
)

func TestVariables(t *testing.T) {
	for variable, want := range map[string]bool{
		"BW_SESSION=q3Zr8mXw1Lk0+Tn5/Vb7YcAd9Ef2Gh4Ij6Kl8Mn0Op==": true, "OP_SESSION_acme=x": true, "STRIPE_SK=x": true,
		"FASTLANE_SESSION=0f3a9c1d7b5e2a4c6d8f0b1e": true, "WIFI_PSK=x": true, "SSHPASS=x": true, "GITHUB_TOKEN=x": true,
		"DESKTOP_SESSION=ubuntu": false, "DESKTOP_SESSION=/usr/share/xsessions/plasma": false, "XDG_SESSION_TYPE=wayland": false,
		"CLAUDE_CODE_SESSION_ID=7d1c2b9e-3f4a-4b6c-8d0e-1a2b3c4d5e6f": false, "TASK=x": false, "PATH=/usr/bin": false,
	} {
		if name, value, _ := strings.Cut(variable, "="); IsVariable(name, value) != want {
			t.Errorf("%s: want %v", variable, want)
		}
	}
}
