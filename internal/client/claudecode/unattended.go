package claudecode

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"example.com/remit/internal/client/settings"
	"example.com/remit/internal/client/unattended"
	"example.com/remit/internal/fspath"
	"example.com/remit/internal/text"
)

const (
	modelVariable = "ANTHROPIC_BASE_URL"
	stateFile     = ".claude.json"
)

var keyVariables = []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN", "AWS_BEARER_TOKEN_BEDROCK", "ANTHROPIC_FOUNDRY_API_KEY"}

var inSandbox = unattended.Profile{
	Folder: ".claude", Variable: folderVariable, History: "projects",
	Shown:   []string{"CLAUDE.md", "rules", "agents", "commands", "skills", "plugins", "hooks", "output-styles"},
	Prepare: prepareStart, ReadScript: readScript,
}

// prepareStart takes the model's address from the person's variables and settings, and never from the project's, which would get the key.
func prepareStart(s *unattended.Start) error {
	dialect := settings.Dialect{BOM: true}
	own, ownErr := s.LoadJSON(s.File(userSettings.Name), dialect, keyVariables...)
	statePath := s.File(stateFile)
	if s.Getenv(folderVariable) == "" {
		statePath = filepath.Join(s.Getenv("HOME"), stateFile)
	}
	state, stateErr := s.LoadJSON(statePath, dialect, "primaryApiKey")
	_, loginErr := s.CopyLogin(".credentials.json", "accessToken")
	if err := errors.Join(ownErr, stateErr, loginErr); err != nil {
		return err
	}
	maps.DeleteFunc(state.At("projects"), func(project string, _ any) bool { return !fspath.Within(project, s.Dir) })
	s.TakeKeys(keyVariables...)
	moveAnswers(state.At("customApiKeyResponses"), s.Keys)
	s.State[stateFile] = state.JSON()
	// What the client fetches for itself would be reported as refused.
	s.Variables = append(s.Variables, prefixVariable, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL=1")

	// The flag outranks a project's settings. The file serves a program that starts the client by itself, and a hook in both runs once.
	flag := unattended.Object{hooksOff: false}
	for _, content := range []unattended.Object{flag, own} {
		content.At("env")[prefixVariable], content.At("sandbox")["enabled"] = "", false
		s.AddHook(content, "PreToolUse", "*", settings.Handler{Args: []string{"claude-code"}, Timeout: settings.HookTimeout, OnFailure: "block"})
	}
	s.Settings[userSettings.Name] = own.JSON()
	s.AddOptions("claude", "--settings", flag.JSON())
	return s.AddModel(cmp.Or(own.Text("env", modelVariable), s.Getenv(modelVariable), "https://api.anthropic.com"))
}

// moveAnswers makes what the person has said of using each key hold for its stand-in.
// The client files an answer under the end of the key, which must stay outside like the rest of it.
func moveAnswers(answers unattended.Object, keys map[string]string) {
	const kept = 20
	end := func(key string) any { return key[max(0, len(key)-kept):] }
	for answer, value := range answers {
		ends, _ := value.([]any)
		moved := []any{}
		for standIn, key := range keys {
			if slices.Contains(ends, end(key)) {
				moved = append(moved, end(standIn))
			}
		}
		answers[answer] = moved
	}
}

// surveysShell matches the scripts that record the person's shell and its variables, which the sandbox does not show.
var surveysShell = text.LazyRegexp(`(?s)\bSNAPSHOT_FILE=|__cc_lib_rest=.*\benv\b`)

func readScript(script string, getenv func(string) string) unattended.Script {
	launch := readLaunch(script, getenv)
	switch {
	case launch.DirFile != "":
		return unattended.Script{Command: launch.Command, Text: "{ " + launch.Preamble + launch.Body + "\n} 3>&- && pwd -P >&3", DirFile: launch.DirFile}
	case surveysShell().MatchString(script):
		return unattended.Script{IsNeedless: true}
	default:
		return unattended.Script{Command: script, Text: script, IsConfigured: launch.IsConfigured}
	}
}
