package starter

import (
	"context"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/project"
)

// toolchain is what a project's languages add to the starter.
type toolchain struct {
	// Libraries are sources outside the project that an agent reads to learn an API.
	Libraries []string
	// Manuals are the hosts of the language's reference.
	Manuals []string
	// NotSecret are other people's files that only look like secrets, and would get in the way of a clean-up.
	NotSecret []string
	// Publish are the commands that release a package.
	Publish []string
}

func toolchainOf(dir string) toolchain {
	var t toolchain
	uses := func(markers ...string) bool {
		return slices.ContainsFunc(markers, func(name string) bool { return project.Has(dir, name) })
	}
	if uses("go.mod", "go.work") {
		t.Libraries = append(t.Libraries, goLibraries()...)
		t.Manuals = append(t.Manuals, "go.dev", "pkg.go.dev")
		t.NotSecret = append(t.NotSecret, "./**/testdata/**/*.{pem,key}")
		t.Publish = append(t.Publish, "goreleaser release")
	}
	if uses("package.json") {
		t.Manuals = append(t.Manuals, "nodejs.org", "developer.mozilla.org")
		t.NotSecret = append(t.NotSecret, "./**/node_modules/**")
		t.Publish = append(t.Publish, "npm publish", "pnpm publish", "yarn publish", "bun publish")
	}
	if uses("pyproject.toml", "setup.py", "requirements.txt", "Pipfile") {
		t.Manuals = append(t.Manuals, "docs.python.org")
		t.NotSecret = append(t.NotSecret, "./**/site-packages/**")
		t.Publish = append(t.Publish, "twine upload", "uv publish", "poetry publish")
	}
	if uses("Cargo.toml") {
		t.Libraries = append(t.Libraries, "~/.cargo/registry/**", "~/.rustup/toolchains/**")
		t.Manuals = append(t.Manuals, "doc.rust-lang.org", "docs.rs")
		t.Publish = append(t.Publish, "cargo publish")
	}
	return t
}

// goLibraries asks the go command, outside the project so that it fetches no toolchain.
func goLibraries() []string {
	command := exec.CommandContext(context.Background(), "go", "env", "GOMODCACHE", "GOROOT")
	command.Dir = "/"
	output, err := command.Output()
	if err != nil {
		return []string{"~/go/pkg/mod/**"}
	}
	var patterns []string
	for line := range strings.Lines(string(output)) {
		if folder := strings.TrimSpace(line); filepath.IsAbs(folder) && !project.IsTooWide(folder) {
			patterns = append(patterns, below(folder))
		}
	}
	return patterns
}
