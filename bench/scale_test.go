package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// growth is a policy file that can be given any number of something. Its item has the item's number, and a word that tells versions apart.
type growth struct{ name, start, item string }

const growingAgent = `agents:
  dev:
    sandbox: true
    templates: [full-access]
    secrets: {files: ["**/.env"]}
`

const projectGrant = "{id: project, paths: {allow: [./**]}, allowed: [read, action]}"

var growths = []growth{
	{"hosts", growingAgent + "    grants: [" + projectGrant + "]\n    never:\n      hosts:\n", "        - h%d.%s.example\n"},
	{"grants on hosts", growingAgent + "    grants:\n      - " + projectGrant + "\n", "      - {id: g%[1]d, hosts: {allow: [h%[1]d.%[2]s.example]}, allowed: [read]}\n"},
	{"grants on paths", growingAgent + "    grants:\n      - " + projectGrant + "\n", "      - {id: g%[1]d, paths: {allow: [./%[2]s/d%[1]d/**]}, allowed: [write]}\n"},
	{"agents", growingAgent + "    grants: [" + projectGrant + "]\n", "  a%d: {tools: [Read], grants: [{id: g, paths: {allow: [./%s/**]}, allowed: [read]}]}\n"},
}

func (g growth) file(items int, version string) []byte {
	file := []byte(g.start)
	for i := range items {
		file = fmt.Appendf(file, g.item, i, version)
	}
	return file
}

// BenchmarkLargePolicies reports how much longer a command takes over 2,000 of something than over 200. A ratio of 10 is linear.
// The two versions that diff and the second sync compare differ in every item.
func BenchmarkLargePolicies(b *testing.B) {
	const items = 200
	base := newMachine(b, nil)
	for _, g := range growths {
		// commands returns them for a project and a home of their own.
		commands := func(items int) map[string]func() {
			m, state := base, filepath.Join(b.TempDir(), "state")
			m.project, m.env = must(filepath.EvalSymlinks(b.TempDir())), append(slices.Clip(m.env), "REMIT_HOME="+state)
			write := func(name, version string) {
				check(b, os.WriteFile(filepath.Join(m.project, name), g.file(items, version), 0o644))
			}
			remit := func(line string) func() {
				return func() { m.run(m.command("remit", strings.Fields(line)...)) }
			}
			write("remit.yaml", "old")
			write("new.yaml", "new")
			syncs, sync := 0, remit("permissions sync remit.yaml")
			sync()
			return map[string]func(){
				"lint": remit("lint"), "diff": remit("diff remit.yaml new.yaml"), "sandbox": remit("run --agent dev -- /bin/true"),
				"first sync": func() {
					check(b, os.RemoveAll(state))
					sync()
				},
				"second sync": func() {
					syncs++
					write("remit.yaml", fmt.Sprint("v", syncs))
					sync()
				},
			}
		}
		large, small := commands(10*items), commands(items)
		for _, name := range []string{"lint", "diff", "sandbox", "first sync", "second sync"} {
			b.Run(g.name+"/"+name, func(b *testing.B) {
				long, short := medians(b, large[name], small[name])
				b.ReportMetric(long.Seconds()*1000, "2000-ms")
				b.ReportMetric(float64(long)/float64(short), "ratio")
			})
		}
	}
}
