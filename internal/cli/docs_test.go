package cli_test

import (
	"cmp"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"example.com/remit/internal/state/config"
)

const top = "../.."

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func readText(name string) string { return string(must(os.ReadFile(name))) }

func pages() []string {
	return append(must(filepath.Glob(top+"/*.md")), must(filepath.Glob(top+"/docs/*.md"))...)
}

// eachExample runs check on every fenced block of one language.
func eachExample(t *testing.T, language string, check func(t *testing.T, example string)) {
	fence, found := regexp.MustCompile("(?ms)^```"+language+"\n(.*?)^```$"), false
	for _, page := range pages() {
		for _, block := range fence.FindAllStringSubmatch(readText(page), -1) {
			found = true
			t.Run(filepath.Base(page), func(t *testing.T) { check(t, block[1]) })
		}
	}
	if !found {
		t.Error("the docs have no example in", language)
	}
}

// A transcript is run in a project that the docs call /app, and must print what it shows.
// The examples in sh need more of a world, and integration/docs runs them.
func TestTranscriptsInDocs(t *testing.T) {
	eachExample(t, "console", func(t *testing.T, transcript string) {
		project := must(filepath.EvalSymlinks(t.TempDir()))
		if err := cmp.Or(os.CopyFS(project+"/examples", os.DirFS(top+"/examples")), os.Mkdir(project+"/src", 0o700)); err != nil {
			t.Fatal(err)
		}
		env := []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "GORACE=atexit_sleep_ms=0"}
		for _, step := range strings.Split("\n"+transcript, "\n$ ")[1:] {
			line, want, _ := strings.Cut(step, "\n")
			command := exec.Command("sh", "-c", strings.Replace(line, "go run ./cmd/remit", "remit", 1))
			command.Dir, command.Env = project, env
			output, _ := command.Output()
			if got := strings.ReplaceAll(string(output), project, "/app"); strings.TrimSpace(got) != strings.TrimSpace(want) {
				t.Errorf("%s printed:\n%s", line, got)
			}
		}
	})
}

func TestPoliciesInDocs(t *testing.T) {
	eachExample(t, "yaml", func(t *testing.T, policy string) {
		parse := config.Parse
		switch {
		case strings.Contains(t.Name(), "fleet"):
			parse = config.ParseFleet
		case strings.HasPrefix(policy, "    "):
			policy = "agents:\n  dev:\n" + policy
		case strings.HasPrefix(policy, "tests:"):
			policy = "agents: {dev: {}, dev/reviewer: {}}\n" + regexp.MustCompile(`- \{(command|tool|url)`).ReplaceAllString(policy, "- {agent: dev, $1")
		}
		if _, err := parse("/app/remit.yaml", []byte(policy)); err != nil {
			t.Errorf("%v, in:\n%s", err, policy)
		}
	})
}

// testSources returns the text of all tests, by the name of their package.
func testSources() map[string]string {
	sources := map[string]string{}
	must(0, filepath.WalkDir(top, func(name string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(name, "_test.go") {
			sources[strings.Replace(filepath.Base(filepath.Dir(name)), "..", "remit", 1)] += readText(name)
		}
		return err
	}))
	return sources
}

func TestGoInDocsIsFromExamplesThatRun(t *testing.T) {
	compact := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	examples := compact(readText(top+"/example_test.go") + readText(top+"/rawx/example_test.go") + readText(top+"/rebac/example_test.go"))
	eachExample(t, "go", func(t *testing.T, code string) {
		if !strings.Contains(examples, compact(code)) {
			t.Errorf("no example has:\n%s", code)
		}
	})
}

func TestWhatDocsReferToExists(t *testing.T) {
	sources := testSources()
	for _, page := range pages() {
		content := readText(page)
		for _, link := range regexp.MustCompile(`\]\(([^):#]+)(?:#([a-z-]+))?\)`).FindAllStringSubmatch(content, -1) {
			target, err := os.ReadFile(filepath.Join(filepath.Dir(page), link[1]))
			if heading := "# " + strings.ReplaceAll(link[2], "-", " "); err != nil || link[2] != "" && !strings.Contains(strings.ToLower(strings.NewReplacer("'", "", "-", " ").Replace(string(target))), heading) {
				t.Errorf("%s: the link %s is broken", page, link[0])
			}
		}
		for _, test := range regexp.MustCompile("`(\\w+)\\.((?:Test|Fuzz)\\w+)`").FindAllStringSubmatch(content, -1) {
			if !strings.Contains(sources[test[1]], "func "+test[2]+"(") {
				t.Errorf("%s: there is no test %s", page, test[0])
			}
		}
		for _, script := range regexp.MustCompile("`([a-z-]+\\.txtar)`").FindAllStringSubmatch(content, -1) {
			if _, err := os.Stat("testdata/" + script[1]); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
}
