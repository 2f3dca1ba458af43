package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.com/remit/internal/server/bus"
	"example.com/remit/internal/server/fleet"
	"example.com/remit/internal/state/audit"
	"example.com/remit/internal/state/config"
	"example.com/remit/internal/state/store"
)

func (a *app) fleetCommand() *cobra.Command {
	return group("fleet", "Hold many machines to one policy, and gather their logs",
		a.fleetCredentialsCommand(), a.publishCommand(), a.joinCommand(), a.fleetStatusCommand(),
		&cobra.Command{Use: "leave", Short: "Leave the fleet, and drop its policy", Args: cobra.NoArgs, RunE: a.leaveFleet},
	)
}

// fleetFlags adds the flags that say how to reach a fleet.
func fleetFlags(cmd *cobra.Command) *bus.Endpoint {
	var endpoint bus.Endpoint
	cmd.Flags().StringVar(&endpoint.URL, "server", "", "the `URL` of the fleet's NATS, or several with commas between")
	cmd.Flags().StringVar(&endpoint.Creds, "creds", "", "a .creds or nkey seed `FILE` for the fleet's NATS")
	cmd.Flags().StringVar(&endpoint.CA, "ca", "", "a `FILE` of certificates to trust for the fleet's NATS")
	return &endpoint
}

func absoluteEndpoint(endpoint bus.Endpoint) (_ bus.Endpoint, err error) {
	for _, path := range []*string{&endpoint.Creds, &endpoint.CA} {
		if *path != "" && err == nil {
			*path, err = filepath.Abs(*path)
		}
	}
	return endpoint, err
}

// adminPath is where the way to the fleet that was last published to is kept.
func (a *app) adminPath() string { return filepath.Join(a.governor.Home(), "fleet-admin.json") }

var errNoFleet = errors.New("this machine has neither joined a fleet nor published to one: give --server")

// knownFleet returns the way that last published, or else the membership's with the member's name.
func (a *app) knownFleet() (endpoint bus.Endpoint, member string, err error) {
	content, err := os.ReadFile(a.adminPath())
	if errors.Is(err, fs.ErrNotExist) {
		joined, err := a.governor.Fleet()
		if joined == nil {
			return endpoint, "", cmp.Or(err, errNoFleet)
		}
		return fleet.EndpointOf(joined.Membership), joined.Name, nil
	}
	if err == nil {
		err = json.Unmarshal(content, &endpoint)
	}
	if err != nil {
		return endpoint, "", fmt.Errorf("%s cannot be read (%w): give --server", a.adminPath(), err)
	}
	return endpoint, "", nil
}

func (a *app) rememberFleet(endpoint bus.Endpoint) error {
	content, err := json.Marshal(endpoint)
	if err != nil {
		return err
	}
	return os.WriteFile(a.adminPath(), content, 0o600)
}

// connectToFleet goes by the flags, and without --server fills them in from the known fleet.
func (a *app) connectToFleet(given bus.Endpoint) (*fleet.Client, bus.Endpoint, error) {
	var known bus.Endpoint
	var member string
	if given.URL == "" {
		var err error
		if known, member, err = a.knownFleet(); err != nil {
			return nil, known, err
		}
	}
	// Other credentials are not that member's.
	if given.Creds != "" {
		member = ""
	}
	endpoint, err := absoluteEndpoint(bus.Endpoint{
		URL: cmp.Or(given.URL, known.URL), Creds: cmp.Or(given.Creds, known.Creds), CA: cmp.Or(given.CA, known.CA),
	})
	if err != nil {
		return nil, endpoint, err
	}
	client, err := fleet.Connect(endpoint, member)
	return client, endpoint, err
}

// forAdmins says what a member's credentials lack.
func forAdmins(err error) error {
	if errors.Is(err, fleet.ErrForbidden) {
		return fmt.Errorf("%w\nGive --creds the key of an admin", err)
	}
	return err
}

func (a *app) fleetCredentialsCommand() *cobra.Command {
	var isAdmin bool
	cmd := &cobra.Command{
		Use: "credentials NAME", Short: "Write a member's key to NAME.nk, and print its entry for the NATS servers' users",
		Example: "  remit fleet credentials laptop-1 >> users.txt", Args: cobra.ExactArgs(1),
	}
	cmd.Flags().BoolVar(&isAdmin, "admin", false, "make those of an admin, who publishes policy and reads every log")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		name, permissions := args[0], fleet.MemberPermissions(args[0])
		if err := fleet.ValidateName(name); err != nil {
			return usageError{err}
		}
		if isAdmin {
			permissions = nil
		}
		user, err := fleet.NewUser(name+".nk", permissions)
		if errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("%s.nk exists, and a key is never overwritten: choose another name, or remove it", name)
		} else if err != nil {
			return err
		}
		a.say("%s # %s", user, name)
		a.hint("Wrote the secret key to %s.nk. Move it out of agents' reach, such as to ~/.ssh", name)
		return emit(a, user)
	}
	return cmd
}

func (a *app) publishCommand() *cobra.Command {
	var staleness time.Duration
	cmd := &cobra.Command{Use: "publish FILE", Short: "Make a file the next version of the fleet's policy", Args: cobra.ExactArgs(1)}
	endpoint := fleetFlags(cmd)
	cmd.Flags().Var((*durationFlag)(&staleness), "max-staleness", "make a member deny once it is cut off for this long, or 0 for never (default: as before)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case !cmd.Flags().Changed("max-staleness"):
			return a.publish(cmd.Context(), args[0], *endpoint, nil)
		case staleness != 0 && staleness < fleet.ShortestStaleness:
			return usagef("--max-staleness is 0, or at least %v", fleet.ShortestStaleness)
		default:
			return a.publish(cmd.Context(), args[0], *endpoint, &staleness)
		}
	}
	return cmd
}

func (a *app) publish(ctx context.Context, path string, given bus.Endpoint, maxStaleness *time.Duration) error {
	file, err := config.LoadFleet(path)
	if err != nil {
		return err
	}
	if len(file.Agents) == 0 {
		return fmt.Errorf(`%s lists no agent, so it would stop them all: if you mean that, write agents: {"*": {}}`, path)
	}
	client, endpoint, err := a.connectToFleet(given)
	if err != nil {
		return err
	}
	defer client.Close()
	published, err := client.Publish(ctx, file, maxStaleness)
	if err != nil {
		return fmt.Errorf("publishing to %s: %w", endpoint, forAdmins(err))
	}
	a.say("Published version %d", published.Version)
	if published.MaxStaleness > 0 {
		a.say("A member that is cut off for %v denies every call", published.MaxStaleness)
	}
	change := fmt.Sprintf("publish %s (sha256 %.12s) to %s as fleet policy version %d", path, store.Digest(file.Content), endpoint, published.Version)
	logErr := a.governor.Log().Append(&audit.Entry{Point: audit.CLI, Agent: a.caller, Change: change})
	return errors.Join(logErr, a.rememberFleet(endpoint), emit(a, struct {
		Version      uint64 `json:"version"`
		MaxStaleness string `json:"maxStaleness"`
	}{published.Version, published.MaxStaleness.String()}))
}

func (a *app) joinCommand() *cobra.Command {
	var name string
	cmd := &cobra.Command{Use: "join --server URL", Short: "Put this machine under a fleet's policy", Args: cobra.NoArgs}
	given := fleetFlags(cmd)
	cobra.CheckErr(cmd.MarkFlagRequired("server"))
	cmd.Flags().StringVar(&name, "name", "", "the member's name (default: that of the --creds file, or else of the host)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if name == "" {
			host, _ := os.Hostname() // An empty name is refused below.
			name, _, _ = strings.Cut(filepath.Base(cmp.Or(given.Creds, host)), ".")
		}
		if err := fleet.ValidateName(name); err != nil {
			return usageError{err}
		}
		endpoint, err := absoluteEndpoint(*given)
		if err != nil {
			return err
		}
		return a.join(cmd.Context(), name, endpoint)
	}
	return cmd
}

func (a *app) join(ctx context.Context, name string, endpoint bus.Endpoint) error {
	userHome, _ := os.UserHomeDir() // Without one, a policy that uses ~ is refused.
	joined, err := fleet.Join(ctx, a.governor, store.Membership{
		Name: name, URL: endpoint.URL, Creds: endpoint.Creds, CA: endpoint.CA, UserHome: userHome,
	})
	if err != nil {
		return err
	}
	a.say("Joined the fleet as %s. Version %d of its policy is in effect", name, joined.Version)
	a.hintIfDaemonIsDown("New versions arrive, and the log leaves,")
	return emit(a, a.viewMembership(joined))
}

func (a *app) leaveFleet(*cobra.Command, []string) error {
	if err := fleet.Leave(a.governor); err != nil {
		return err
	}
	a.say("Left the fleet. Only the local policy is in effect")
	return emit(a, struct {
		Left bool `json:"left"`
	}{true})
}
