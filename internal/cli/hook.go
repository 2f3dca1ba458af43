package cli

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"example.com/remit/internal/client"
	"example.com/remit/internal/enforce/hook"
	"example.com/remit/internal/state/sync"
)

func (a *app) hookCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "hook CLIENT [--agent ID [--policy FILE]]",
		Short: "Judge one tool call for a client: " + strings.Join(client.Names(), ", "),
		Long: "Read a client's pre-tool event on stdin, decide and log it, and answer in the client's own way.\n" +
			"With no --agent it acts as the agent installed for the session's project, and elsewhere says nothing.\n" +
			"Any failure blocks the call, with exit code 2. --policy decides by a file in place of the store.\n" +
			"remit-hook is the same function in a binary that starts faster.",
		DisableFlagsInUseLine: true,
		// The hook does all for itself, since any exit code but its own would let the tool run.
		DisableFlagParsing: true,
		PersistentPreRun:   func(*cobra.Command, []string) {},
		RunE: func(cmd *cobra.Command, args []string) error {
			asksForHelp := len(args) == 1 && (args[0] == "--help" || args[0] == "-h")
			if !asksForHelp {
				os.Exit(hook.MainWithFiles(sync.UseFile, args, a.stdin, a.stdout, a.stderr))
			}
			return cmd.Help()
		},
	}
}
