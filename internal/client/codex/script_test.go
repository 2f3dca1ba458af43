package codex

import "testing"

func TestWhichScriptsMayEscalate(t *testing.T) {
	for script, want := range map[string]bool{
		`text(await tools.exec_command({cmd: "echo \"a\"", yield_time_ms: 1000}))`:                                           false,
		`const r = await tools.exec_command({"cmd":"ls","workdir":"/a"}); text(r.output);`:                                   false,
		`const [a, b] = await Promise.all([tools.exec_command({cmd: 'ls'}), tools.exec_command({cmd: "pwd"})]); text(a.out)`: false,
		`await tools.exec_command({cmd: "ls", sandbox_permissions: "require_escalated"})`:                                    true,
		`await tools.exec_command({cmd: "ls", ...more})`:                                                                     true,
		`const r = await tools.exec_command({cmd: "cat name"}); r[r.output]`:                                                 true,
		`const run = tools.exec_command; await run(load(key))`:                                                               true,
	} {
		if mayEscalate(script) != want {
			t.Errorf("%s: want %v", script, want)
		}
	}
}
