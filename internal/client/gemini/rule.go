package gemini

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"

	"example.com/remit/internal/client/adapter"
	"example.com/remit/internal/client/settings"
)

var startRule = adapter.StartRule{File: settings.UserFile{Variable: homeVariable, Name: ".gemini/policies/remit.toml"}, Content: allowStart}

// allowStart has the lowest priority, and Gemini CLI still puts each later part of the command to the person's rules.
func allowStart(start string) string {
	// The pattern is matched against the command as JSON.
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(start) // a string always encodes
	pattern := regexp.QuoteMeta(quoted.String()[1:quoted.Len()-2]) + `[A-Z2-7]{26}[;"]`
	return settings.Marker + ". It starts a call that Remit's hook has prepared, and your own rules still decide that call.\n" +
		"[[rule]]\ntoolName = \"run_shell_command\"\ncommandRegex = " + strconv.Quote(pattern) + "\ndecision = \"allow\"\npriority = 0\n"
}
