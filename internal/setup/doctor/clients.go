package doctor

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"

	"example.com/remit/internal/setup/install"
	"example.com/remit/internal/state/binding"
)

// examineClient checks what governs a client's sessions in dir, and returns the hooks that do, each with its agent.
func (r *Report) examineClient(client *install.Client, dir, home string) (hooks []install.Hook) {
	hook, isBound := r.examineUserEntries(client, dir, home)
	if hook.Program != "" {
		hooks = append(hooks, hook)
	}
	entries, err := client.ProjectEntries(r.Project)
	if err != nil {
		r.add(Fail, client.Name, err.Error(), "")
	}
	for _, entry := range entries {
		fix := client.Reinstall(entry.Hook.Agent)
		switch {
		case isBound:
			r.add(Warn, client.Name, entry.File+" holds an entry of its own, so calls are judged twice", "remove that entry, or "+fix)
		case !entry.Intact:
			r.addEdited(client, entry, entry.Hook.Agent)
		default:
			r.add(Warn, client.Name, "an earlier version put the hook in "+entry.File+", where `git clean` removes it and a session in a subfolder may miss it", fix)
			r.examineObstacles(client, r.Project, entry, entry.Hook.Agent)
			r.tryDeniedCall(client, r.Project, entry, entry.Hook.Agent)
			r.examineServers(client, entry, entry.Hook.Agent)
			hooks = append(hooks, entry.Hook)
		}
	}
	return hooks
}

// examineUserEntries returns the hook with the project's agent, if it is intact, and whether the client has an agent there.
func (r *Report) examineUserEntries(client *install.Client, dir, home string) (hook install.Hook, isBound bool) {
	entries, err := client.UserEntries()
	if err != nil {
		r.add(Fail, client.Name, err.Error(), "")
		return hook, false
	}
	if len(entries) > 0 {
		home = cmp.Or(entries[0].Hook.Home, home)
	}
	bindings, err := binding.Load(home)
	if err != nil && len(entries) > 0 {
		if errors.Is(err, fs.ErrNotExist) {
			err = errors.New(binding.Path(home) + " is missing")
		}
		r.add(Fail, client.Name, "every call is blocked, in every folder: "+err.Error(), "in each project, "+client.Reinstall(""))
	}
	bound, isBound := bindings.Find(client.Name, dir)
	if !isBound {
		return hook, false
	}
	for _, event := range client.Events() {
		judges := event == client.Protocol.Event
		at := slices.IndexFunc(entries, func(entry install.Entry) bool { return entry.Event == event })
		switch {
		case at < 0 && judges:
			r.add(Fail, client.Name, "Remit's hook is gone from your settings for "+client.Title, client.Reinstall(bound.Agent))
			return hook, true
		case judges && !entries[at].Intact:
			r.addEdited(client, entries[at], bound.Agent)
			return hook, true
		case at < 0 || !entries[at].Intact:
			r.add(Warn, client.Name, "Remit's "+event+" hook is gone or was edited", client.Reinstall(bound.Agent))
			continue
		}
		entry := entries[at]
		r.examineObstacles(client, dir, entry, bound.Agent)
		r.examineObstacles(client, r.Project, entry, bound.Agent)
		if judges {
			r.tryDeniedCall(client, dir, entry, bound.Agent)
			r.examineServers(client, entry, bound.Agent)
			hook, hook.Agent = entry.Hook, bound.Agent
		}
	}
	return hook, true
}

func (r *Report) addEdited(client *install.Client, entry install.Entry, agent string) {
	r.add(Fail, client.Name, "the hook in "+entry.File+" is not as `remit install` writes it, so it may miss tools or let them run when it fails",
		client.Reinstall(agent))
}

func (r *Report) examineObstacles(client *install.Client, dir string, entry install.Entry, agent string) {
	obstacles, err := client.Obstacles(dir, entry, agent)
	if err != nil {
		r.add(Fail, client.Name, err.Error(), "")
	}
	for _, obstacle := range obstacles {
		status := Warn
		if obstacle.Certain {
			status = Fail
		}
		r.add(status, client.Name, obstacle.Problem, obstacle.Fix)
	}
}
