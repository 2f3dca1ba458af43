package preset

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"example.com/remit/internal/setup/project"
	"example.com/remit/internal/text"
)

func temporaryFolders() []string {
	patterns := []string{"/tmp/**"}
	switch own := filepath.Clean(os.TempDir()); {
	case runtime.GOOS == "darwin":
		patterns = append(patterns, "/var/folders/*/*/T/**")
	case filepath.IsAbs(own) && !strings.HasPrefix(own+"/", "/tmp/") && !project.IsTooWide(own):
		patterns = append(patterns, below(own))
	}
	return patterns
}

// below returns the pattern for all that is in a folder, with ~ where that lets colleagues share it.
func below(folder string) string {
	if home, err := os.UserHomeDir(); err == nil {
		if rest, ok := strings.CutPrefix(folder, home+"/"); ok {
			return "~/" + text.EscapeGlob(rest) + "/**"
		}
	}
	return text.EscapeGlob(folder) + "/**"
}
