package launcher

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/state/binding"
)

// Governing returns the binding of the first of some folders that has one. The first is where the session began.
// If the client is governed everywhere that one decides, so that no agent chooses its project by changing folder.
func Governing(home, client string, folders ...string) (found binding.Binding, isGoverned bool, err error) {
	folders = slices.DeleteFunc(slices.Compact(folders), func(folder string) bool { return !filepath.IsAbs(folder) })
	found, isGoverned, toEnrol, err := lookUp(home, client, folders)
	if err != nil || toEnrol == "" {
		return found, isGoverned, err
	}
	if err := enrol(home, toEnrol); err != nil {
		return found, false, err
	}
	if found, isGoverned, toEnrol, err = lookUp(home, client, []string{toEnrol}); toEnrol != "" {
		err = fmt.Errorf("%s could not be given an agent: run `remit init` there", toEnrol)
	}
	return found, isGoverned, err
}

// lookUp returns a binding, or else the folder that is to get one, if any is.
func lookUp(home, client string, folders []string) (found binding.Binding, isGoverned bool, toEnrol string, err error) {
	bindings, err := binding.Load(home)
	if err != nil {
		return found, false, "", fmt.Errorf("the list of governed projects cannot be read (%w): run `remit init --global`, or `remit install %s` in each, or `remit uninstall %[2]s`", err, client)
	}
	isEverywhere, deciding := bindings.IsEverywhere(client), folders
	if isEverywhere && len(folders) == 0 {
		return found, false, "", errors.New("the client did not say where its session is")
	} else if isEverywhere {
		deciding = folders[:1]
	}
	for _, folder := range deciding {
		if found, isGoverned = bindings.Find(client, folder); isGoverned {
			break
		}
	}
	if isGoverned && exists(found.Project) && !found.IsReplaced() {
		return found, true, "", nil
	}
	for _, folder := range folders {
		// A session whose folder is gone goes on in that same project, or in none.
		if stale, _, ok := bindings.Renamed(folder); ok && (folder == folders[0] || !isEverywhere || stale.Project == found.Project) {
			return found, false, folder, nil
		}
	}
	switch {
	case isGoverned && !found.IsReplaced():
		return found, true, "", nil
	case isEverywhere:
		return found, false, folders[0], nil
	}
	for _, folder := range folders {
		if stale, movedTo, ok := bindings.Moved(client, folder); ok {
			return found, false, "", fmt.Errorf("the governed project %s seems to have moved to %s: there, run `remit init --client %s`, or `remit uninstall %[3]s`",
				stale.Project, movedTo, client)
		}
	}
	return found, false, "", nil
}

func exists(folder string) bool {
	_, err := os.Stat(folder)
	return err == nil
}

// enrol leaves the work to remit, which can read a preset and edit settings. It happens once for each project.
func enrol(home, folder string) error {
	remit, err := Remit()
	if err != nil {
		return err
	}
	command := exec.Command(remit, "enrol", folder) //nolint:noctx // The hook has a deadline of its own.
	command.Env = append(os.Environ(), "REMIT_HOME="+home)
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s could not be given an agent (%w): %s", folder, err, strings.TrimSpace(string(output)))
	}
	return nil
}
