package install

import "testing"

// FuzzSettings holds that a file is either refused or gains working entries, and that in the end it is as it was.
func FuzzSettings(f *testing.F) {
	f.Add("// top\n{\"hooks\": {\"BeforeTool\": []}, /* a */ \"env\": {}}")
	f.Add(`{"hooks": 1}`)
	f.Add(`{"env": {"CLAUDE_CODE_SHELL_PREFIX": 1}}`)
	f.Fuzz(func(t *testing.T, sample string) {
		for _, client := range Clients() {
			m := newMachine(t, nil)
			m.write(userFile(client), sample)
			if client.Check(m.hook) == nil {
				m.install(client, m.project)
				m.uninstall(client, m.project)
			}
			m.expect(userFile(client), sample)
		}
	})
}
