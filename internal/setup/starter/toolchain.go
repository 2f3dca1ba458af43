package starter

import (
	"context"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/setup/project"
)

// toolchain is what a project's languages add to the starter.
type toolchain struct {
	// Libraries are sources, outside the project and the package stores, that an agent reads to learn an API.
	Libraries []string
	// Manuals are the hosts of the language's reference.
	Manuals []string
	// NotSecret are other people's files that only look like secrets, and would get in the way of a clean-up.
	NotSecret []string
	// Publish are the commands that release a package.
	Publish []string
}

func toolchainOf(l layout) toolchain {
	var t toolchain
	if l.isGo() {
		t.Libraries = append(t.Libraries, trees(ask("go", "env", "GOROOT")...)...)
		t.Manuals = append(t.Manuals, "go.dev", "pkg.go.dev")
		t.NotSecret = append(t.NotSecret, "**/testdata/**/*.{pem,key}")
		t.Publish = append(t.Publish, "goreleaser release")
	}
	if l.isNode() {
		t.Manuals = append(t.Manuals, "nodejs.org", "developer.mozilla.org")
		t.NotSecret = append(t.NotSecret, "**/node_modules/**")
		t.Publish = append(t.Publish, "npm publish", "pnpm publish", "yarn publish", "bun publish")
	}
	if l.isPython() {
		t.Manuals = append(t.Manuals, "docs.python.org")
		t.NotSecret = append(t.NotSecret, "**/site-packages/**")
		t.Publish = append(t.Publish, "twine upload", "uv publish", "poetry publish")
	}
	if l.isRust() {
		t.Libraries = append(t.Libraries, "~/.rustup/toolchains/**")
		t.Manuals = append(t.Manuals, "doc.rust-lang.org", "docs.rs")
		t.Publish = append(t.Publish, "cargo publish")
	}
	if l.isJava() {
		t.Manuals = append(t.Manuals, "docs.oracle.com")
		t.Publish = append(t.Publish, "mvn deploy")
	}
	return t
}

// ask returns the lines that a toolchain prints, or none if it fails. It runs
// outside the project, so that it loads none of its code and fetches no other version.
func ask(program string, arguments ...string) []string {
	ctx, cancel := context.WithTimeout(context.Background(), askTimeout)
	defer cancel()
	command := exec.CommandContext(ctx, program, arguments...)
	command.Dir = "/"
	output, err := command.Output()
	if err != nil {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(output), "\n"), "\n")
}

// trees returns the patterns for all below those of the folders that are fit to grant.
func trees(folders ...string) (patterns []string) {
	for _, folder := range folders {
		if filepath.IsAbs(folder) && !project.IsTooWide(folder) && !slices.Contains(patterns, below(folder)) {
			patterns = append(patterns, below(folder))
		}
	}
	return patterns
}
