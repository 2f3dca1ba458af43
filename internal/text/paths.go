package text

import "strings"

// ShortPath writes a path, or a path pattern, from the first of the projects that holds it, or else from the home.
func ShortPath(name string, projects []string, home string) string {
	within := func(folder string) (string, bool) {
		for _, prefix := range []string{folder, EscapeGlob(folder)} {
			if rest, ok := strings.CutPrefix(name+"/", prefix+"/"); ok && len(folder) > len("/") {
				return strings.TrimSuffix(rest, "/"), true
			}
		}
		return "", false
	}
	for _, project := range projects {
		if rest, ok := within(project); ok {
			return "./" + rest
		}
	}
	if rest, ok := within(home); ok {
		return "~/" + rest
	}
	return name
}
