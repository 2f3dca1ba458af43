package broker

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"example.com/remit/internal/git"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/text"
	"example.com/remit/rawx"
)

// requireSettings returns nil if a person has said yes to each of some settings in a config.
func (r *request) requireSettings(config string, settings []string) error {
	hooks, setting := r.hooksBeingInstalled()
	if hooks != "" && !slices.Contains(settings, setting) {
		settings = append(settings, setting)
	}
	var needs []policy.AccessNeed
	for _, setting := range settings {
		need := policy.Access(rawx.Write, r.file(config))
		if need.Setting = setting; !slices.Contains(r.Approved, config) || !r.Needs.Covers(need) {
			needs = append(needs, need)
		}
	}
	isPermitted := len(needs) == 0
	if !isPermitted {
		r.note(config+" "+needs[0].Setting, func() (note string) {
			if note, isPermitted = r.Session.Refuse(needs...); !isPermitted && hooks != "" {
				note += "\nNo hooks were installed or renewed. A yes lets the call write them in " + text.Printable(hooks)
			}
			return note
		})
	}
	if !isPermitted {
		return unix.EACCES
	}
	if hooks != "" {
		r.hooksFolder = hooks
	}
	return nil
}

// hooksBeingInstalled returns the folder under `confirm.writes` that the caller is making git's hooks folder, with that setting.
// An installer such as husky goes on to write there, even if the setting stays the same. It stops cleanly only if this step fails.
func (r *request) hooksBeingInstalled() (folder, setting string) {
	_, command := r.gitArguments()
	if len(command) < 3 || command[0] != "config" || !strings.EqualFold(command[len(command)-2], git.HooksKey) {
		return "", ""
	}
	value := command[len(command)-1]
	if folder = path.Clean(value); !path.IsAbs(value) {
		folder = path.Join(r.topOfCaller(), value)
	}
	if r.bars(rawx.Write, path.Join(folder, policy.AnyName), policy.Edit) != policy.ConfirmRule {
		return "", ""
	}
	return folder, git.SettingText(git.HooksKey, value)
}
