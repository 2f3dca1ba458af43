package install

import (
	"path/filepath"
	"testing"

	"example.com/remit/internal/client/settings"
)

// FuzzSettings holds that a file is either refused and left alone, or gains a working hook and loses it again.
func FuzzSettings(f *testing.F) {
	f.Add("// top\n{\"hooks\": {\"BeforeTool\": []}, /* a */ \"env\": {}}", "[shell_environment_policy]\r\nset = {}\r\n")
	f.Add(`{"hooks": 1}`, "A=b")
	f.Add(`{"hooks": 1}`, "")
	f.Fuzz(func(t *testing.T, sample, variables string) {
		for _, client := range Clients() {
			dir := newProject(t, nil)
			for name, content := range map[string]string{client.Settings.File: sample, codexConfig: variables, geminiEnv: variables} {
				if content != "" {
					must(t, settings.WriteFile(filepath.Join(dir, name), content))
				}
			}
			if _, err := client.Install(dir, sampleHook); err != nil {
				if read(t, dir, client.Settings.File) != sample {
					t.Errorf("%s: changed despite: %v", client.Name, err)
				}
				continue
			}
			if entries, err := client.Installed(dir); err != nil || len(entries) != 1 || !entries[0].Intact {
				t.Errorf("%s: installed %+v (%v)", client.Name, entries, err)
			}
			_, err := client.Uninstall(dir)
			must(t, err)
			if entries, err := client.Installed(dir); err != nil || len(entries) > 0 {
				t.Errorf("%s: left %+v (%v)", client.Name, entries, err)
			}
		}
	})
}
