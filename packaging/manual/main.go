// Command manual writes remit's man pages and shell completions into a folder, for the packages to hold.
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"example.com/remit/internal/cli"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: manual FOLDER")
	}
	root, man, completions := cli.Commands(), filepath.Join(os.Args[1], "man"), filepath.Join(os.Args[1], "completions")
	root.DisableAutoGenTag = true
	escapeMarkdown(root)
	err := errors.Join(
		os.MkdirAll(man, 0o755),
		os.MkdirAll(completions, 0o755),
		doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "Remit", Manual: "Remit manual"}, man),
		root.GenBashCompletionFileV2(filepath.Join(completions, "remit.bash"), true),
		root.GenZshCompletionFile(filepath.Join(completions, "_remit")),
		root.GenFishCompletionFile(filepath.Join(completions, "remit.fish"), true),
	)
	if err != nil {
		log.Fatal(err)
	}
}

// escapeMarkdown keeps help texts as they are written: a man page is made by way of Markdown, where [a] (b) is a link.
func escapeMarkdown(command *cobra.Command) {
	escape := strings.NewReplacer("[", `\[`, "*", `\*`, "<", `\<`).Replace
	command.Use, command.Long = escape(command.Use), escape(command.Long)
	for _, subcommand := range command.Commands() {
		escapeMarkdown(subcommand)
	}
}
