package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"example.com/remit/internal/analysis/mcptools"
	"example.com/remit/internal/enforce/gateway"
	"example.com/remit/internal/enforce/gateway/discovery"
	"example.com/remit/internal/enforce/sandbox"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/state/sync"
)

type mcpOptions struct {
	gateway.Gateway
	kind, name, listen string
	home, policyFile   string
	remote             remoteOptions
	isSandboxed        bool
}

func (a *app) mcpCommand() *cobra.Command {
	var o mcpOptions
	cmd := &cobra.Command{
		Use:   "mcp --agent ID [--server KIND] (-- COMMAND | --url U)",
		Short: "Stand between an MCP client and a server, and govern each call",
		Long: "Start an MCP server, or connect to one, and relay for a client on stdin and stdout or on --listen.\n" +
			"`remit install` puts this command in front of a project's servers.",
		Example: "  remit mcp --agent dev -- npx @playwright/mcp@latest\n" +
			"  remit mcp --agent dev --name github --url https://mcp.example.com/ --header 'Authorization: Bearer $TOKEN'",
		DisableFlagsInUseLine: true,
		Annotations:           map[string]string{launchedByClient: ""},
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := o.settle(args); err != nil {
				return err
			}
			// Uncaught, a client that vanishes would end the gateway before it could end its server.
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
			defer stop()
			if o.listen == "" && sandbox.IsInClient() {
				return a.standAside(ctx, &o)
			}
			return a.serveGateway(ctx, &o)
		},
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.StringVar(&o.Agent, "agent", "", "the agent (default: the one agent of this project)")
	flags.StringVar(&o.kind, "server", "", "whose directory to use: "+strings.Join(mcptools.Kinds(), ", ")+" (default: recognised)")
	flags.StringVar(&o.name, "name", "", "the server's name in the client and in the policy (default: the name it gives itself)")
	o.remote.addFlags(flags)
	flags.BoolVar(&o.isSandboxed, "sandbox", false, "run the server in the kernel sandbox, where it reaches only what the agent is granted")
	flags.StringVar(&o.listen, "listen", "", "serve streamable HTTP on this loopback address, to clients that have the token")
	flags.DurationVar(&o.Timeout, "timeout", 0, "stop a server that owes an answer and ignores a ping for this long (default: wait as long as the client does)")
	flags.StringVar(&o.policyFile, "policy", "", "decide by this file in place of the store")
	flags.StringVar(&o.home, "home", "", "Remit's home, for clients that do not pass on REMIT_HOME")
	return cmd
}

// settle checks the options and fills in the gateway.
func (o *mcpOptions) settle(command []string) (err error) {
	if o.Dir, err = os.Getwd(); err != nil {
		return err
	}
	if o.URL, o.Header, err = o.remote.resolve(o.Dir); err != nil {
		return err
	}
	switch {
	case (o.URL == "") == (len(command) == 0):
		return usagef("give either the server's command after --, or --url")
	case o.kind != "" && !slices.Contains(mcptools.Kinds(), o.kind):
		return usagef("unknown server %q: use one of %s, or name any other server with --name", o.kind, strings.Join(mcptools.Kinds(), ", "))
	case o.Timeout < 0:
		return usagef("--timeout cannot be less than zero")
	}
	o.Command, o.Server = command, cmp.Or(o.kind, mcptools.KindOfCommand(command), mcptools.ServerNamed(o.name))
	if o.isSandboxed && (o.URL != "" || mcptools.IsBrowser(o.Server)) {
		return usagef("--sandbox is for a server that the gateway starts, and not for a browser, which has the gateway's proxy")
	}
	return nil
}

// confine has `remit run` start the server, under the gateway's own policy.
func (o *mcpOptions) confine() error {
	self, err := os.Executable()
	o.Wrapper = []string{"/usr/bin/env", "REMIT_HOME=" + o.Governor.Home(), self, "run", "--agent", o.Agent}
	if o.policyFile != "" {
		o.Wrapper = append(o.Wrapper, "--policy", o.policyFile)
	}
	o.Wrapper = append(o.Wrapper, "--")
	return err
}

// standAside serves an installed entry when the whole client runs in the sandbox.
// No policy can be read there. The run's hook judges the calls, and the kernel holds the server.
func (a *app) standAside(ctx context.Context, o *mcpOptions) error {
	if o.Stderr = a.stderr; o.URL != "" {
		return o.Bridge(ctx, a.stdin, a.stdout)
	}
	program, err := exec.LookPath(o.Command[0])
	if err != nil {
		return err
	}
	return syscall.Exec(program, o.Command, os.Environ())
}

func (a *app) serveGateway(ctx context.Context, o *mcpOptions) (err error) {
	if o.home != "" {
		home, err := filepath.Abs(o.home)
		if err := cmp.Or(err, a.governor.Close()); err != nil {
			return err
		}
		a.governor = governor.Open(home)
	}
	if o.policyFile != "" {
		sync.UseFile(a.governor, o.policyFile, "")
	}
	if o.Agent, err = a.chooseAgent(o.Agent, o.policyFile); err != nil {
		return err
	}
	if _, err := a.governor.Outline(o.Agent); err != nil {
		return err
	}
	o.Governor, o.Stderr = a.governor, a.stderr
	if o.isSandboxed {
		if err := o.confine(); err != nil {
			return err
		}
	}
	if o.listen != "" {
		return a.listenForClients(ctx, o)
	}
	// A policy file of the gateway's own is no stand-in for the hook's policy.
	if o.name != "" && o.Server != "" && o.policyFile == "" {
		withdraw, err := discovery.Announce(a.governor.Home(), discovery.Gateway{Agent: o.Agent, Name: o.name, Server: o.Server})
		if err != nil {
			return err
		}
		defer withdraw()
	}
	return o.ServeStdio(ctx, a.stdin, a.stdout)
}

func (a *app) listenForClients(ctx context.Context, o *mcpOptions) error {
	// No server starts before a client comes, so a mistake in its name would show only then.
	if len(o.Command) > 0 {
		if _, err := exec.LookPath(o.Command[0]); err != nil {
			return err
		}
	}
	listener, err := gateway.Listen(o.listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	address := struct {
		URL   string `json:"url"`
		Token string `json:"token,omitempty"`
	}{URL: "http://" + listener.Addr().String() + "/mcp"}
	a.say("%s", address.URL)
	token := os.Getenv(gateway.TokenVariable)
	if token == "" {
		token = rand.Text()
		address.Token = token
		a.say("Authorization: Bearer %s", token)
	}
	if err := emit(a, address); err != nil {
		return err
	}
	return o.ServeListener(ctx, listener, token)
}
