package gemini

import (
	"cmp"
	"errors"
	"strings"

	"example.com/remit/internal/client/settings"
	"example.com/remit/internal/client/unattended"
	"example.com/remit/internal/text"
)

const modelVariable = "GOOGLE_GEMINI_BASE_URL"

var keyVariables = []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"}

var inSandbox = unattended.Profile{
	Folder: ".gemini", Variable: homeVariable, IsBelow: true, History: "tmp",
	Shown:   []string{"GEMINI.md", "trustedFolders.json", "agents", "commands", "extensions", "hooks", "policies", "skills"},
	Prepare: prepareStart, ReadScript: readScript,
}

func prepareStart(s *unattended.Start) error {
	own, ownErr := s.LoadJSON(s.File("settings.json"), settings.Dialect{Comments: true, BOM: true})
	variables, variablesErr := settings.ReadFile(s.File(".env"))
	login, loginErr := s.CopyLogin("oauth_creds.json", "access_token")
	if err := errors.Join(ownErr, variablesErr, loginErr); err != nil {
		return err
	}
	s.TakeKeys(keyVariables...)
	address := s.Getenv(modelVariable)
	// The client reads this file only where a project has no .env, of which it now finds a stand-in.
	for line := range strings.Lines(variables) {
		name, value, isSet := strings.Cut(strings.TrimPrefix(strings.TrimSpace(line), "export "), "=")
		if value = strings.Trim(value, `"' `); !isSet || strings.HasPrefix(name, "#") || s.Getenv(name) != "" {
			continue
		}
		if s.Variables = append(s.Variables, name+"="+s.Hide(s.File(".env"), name, value, keyVariables...)); name == modelVariable {
			address = value
		}
	}
	// Its own sandbox cannot start inside Remit's, and it reaches no host but the model's.
	s.Variables = append(s.Variables, "GEMINI_SANDBOX=false")
	own.At("privacy")["usageStatisticsEnabled"] = false
	own.At("general")["enableAutoUpdate"], own.At("general")["enableAutoUpdateNotification"] = false, false
	s.AddHook(own, hookEvent, ".*", settings.Handler{Name: "remit-run", Timeout: settings.HookTimeout * 1000})
	s.Settings["settings.json"] = own.JSON()
	switch {
	case address != "":
		return s.AddModel(address)
	case len(login) > 0 && own.Text("security", "auth", "selectedType") == "oauth-personal":
		return s.AddModel("https://cloudcode-pa.googleapis.com", "https://oauth2.googleapis.com")
	case s.Getenv("GOOGLE_GENAI_USE_VERTEXAI") == "true":
		return s.AddModel(cmp.Or(s.Getenv("GOOGLE_VERTEX_BASE_URL"), "https://aiplatform.googleapis.com"))
	default:
		return s.AddModel("https://generativelanguage.googleapis.com")
	}
}

// wrapped matches a shell call, around which the client notes the jobs that it leaves. Their ids would mean nothing to it.
var wrapped = text.LazyRegexp(`(?s)^(shopt -u [a-z ]+; )?_bgpids_file='?([^\n]*?)'?\n\(\n +trap [^\n]* EXIT\n(.*)\n\)\n__code=\$\?\nexit \$__code$`)

func readScript(script string, getenv func(string) string) unattended.Script {
	if parts := wrapped().FindStringSubmatch(script); parts != nil {
		return unattended.Script{Command: parts[3], Text: parts[1] + parts[3], EmptyFile: parts[2]}
	}
	return unattended.Script{Command: script, Text: script, IsConfigured: getenv("GEMINI_PROJECT_DIR") != ""}
}
