package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/store"
	"example.com/remit/internal/text"
	"example.com/remit/internal/toolchain"
	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

func (a *app) grantsCommand() *cobra.Command {
	return group("grants", "Manage grants: what an agent may do on paths, hosts and endpoints",
		a.addGrantCommand(), a.listGrantsCommand(), a.removeGrantCommand())
}

type grantOptions struct {
	id                            string
	paths, hosts, endpoints, deny []string
	allow, ports                  []string
	routes, repos, branches       []string
	login                         bool
	lifetime                      lifetime
}

func (a *app) addGrantCommand() *cobra.Command {
	var o grantOptions
	cmd := &cobra.Command{
		Use:   "add SUBJECT --id ID (--path | --host | --endpoint) PATTERN [--deny PATTERN] --allow read,write [--for 1h]",
		Short: "Add a manual grant",
		Example: "  remit grants add agent:dev --id project --path './**' --deny ./.env --allow read,write,action\n" +
			"  remit grants add agent:dev --id docs --host '*.example.com' --allow read\n" +
			"  remit grants add agent:dev --id database --host localhost --port 5432 --allow action\n" +
			"  remit grants add agent:dev --id push --host github.com --repo acme/app --branch 'agent/*' --login --allow read,write",
		DisableFlagsInUseLine: true,
		Args:                  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			subject, subjectErr := rebac.ParseSubject(args[0])
			grant, grantErr := o.grant()
			narrowed := policy.Grant{Grant: grant, Login: o.login, Expires: o.lifetime.end()}
			if err := cmp.Or(errors.Join(subjectErr, grantErr), o.narrow(&narrowed)); err != nil {
				return usageError{err}
			}
			return a.addGrant(subject, narrowed)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.id, "id", "", "a name for the grant")
	flags.StringArrayVar(&o.paths, "path", nil, "a glob, relative to this folder (repeatable)")
	flags.StringArrayVar(&o.hosts, "host", nil, "*, *.suffix or an exact host (repeatable)")
	flags.StringSliceVar(&o.ports, "port", nil, "grant the hosts at this port only (repeatable)")
	flags.StringArrayVar(&o.routes, "route", nil, "grant the hosts for this glob on a URL's path only (repeatable)")
	flags.StringArrayVar(&o.repos, "repo", nil, "grant the hosts for this repository only, such as acme/app (repeatable)")
	flags.StringArrayVar(&o.branches, "branch", nil, "let only this branch be moved, such as 'agent/*' (repeatable)")
	flags.BoolVar(&o.login, "login", false, "add your login to the requests that the grant covers")
	flags.StringArrayVar(&o.endpoints, "endpoint", nil, "a name such as mcp:github or unix:/run/app.sock, which may end in * (repeatable)")
	flags.StringArrayVar(&o.deny, "deny", nil, "a pattern to carve out (repeatable)")
	flags.StringSliceVar(&o.allow, "allow", nil, "the capabilities: read, action, write, execute")
	o.lifetime.addFlag(cmd)
	cmd.MarkFlagsOneRequired("id")
	cmd.MarkFlagsOneRequired("allow")
	cmd.MarkFlagsOneRequired("path", "host", "endpoint")
	cmd.MarkFlagsMutuallyExclusive("path", "host", "endpoint")
	return cmd
}

func (o grantOptions) grant() (grant rawx.Grant, err error) {
	grant.ID = o.id
	if grant.Allowed, err = rawx.ParseCapabilities(o.allow...); err != nil {
		return grant, err
	}
	switch {
	case o.hosts != nil:
		grant.Hosts = rawx.Scope{Allow: o.hosts, Deny: o.deny}
	case o.endpoints != nil:
		grant.Endpoints = rawx.Scope{Allow: o.endpoints, Deny: o.deny}
	default:
		allow, allowErr := absolutePatterns(o.paths)
		deny, denyErr := absolutePatterns(o.deny)
		if err := errors.Join(allowErr, denyErr); err != nil {
			return grant, err
		}
		grant.Paths = rawx.Scope{Allow: governor.SettlePatterns(allow), Deny: deny}
	}
	return grant.Normalize()
}

// narrow gives a grant the options that bear on its hosts.
func (o grantOptions) narrow(grant *policy.Grant) error {
	if o.ports != nil && len(o.ports) == 0 {
		return errors.New("--port takes a number")
	}
	return cmp.Or(
		parseEach(&grant.Ports, o.ports, policy.ParsePort), parseEach(&grant.Routes, o.routes, policy.ParseRoute),
		parseEach(&grant.Repos, o.repos, policy.ParseRepo), parseEach(&grant.Branches, o.branches, policy.ParseBranch), grant.CheckHostKeys())
}

func parseEach[T any](parsed *[]T, words []string, parse func(string) (T, error)) error {
	for _, word := range words {
		value, err := parse(word)
		if err != nil {
			return err
		}
		*parsed = append(*parsed, value)
	}
	return nil
}

// absolutePatterns anchors patterns at the user's home or the working directory.
func absolutePatterns(patterns []string) (absolute []string, err error) {
	for _, pattern := range patterns {
		if pattern == toolchain.StoresPattern {
			return nil, fmt.Errorf("%s has its meaning only in a policy file: add the grant there, or name the store's folder", pattern)
		}
		if _, err := rawx.ParsePattern(rawx.Path, pattern); err != nil {
			return nil, err
		}
		if strings.HasSuffix(pattern, "/") {
			pattern += "**"
		}
		folder := "/"
		if pattern == "~" || strings.HasPrefix(pattern, "~/") {
			pattern = pattern[1:]
			folder, err = os.UserHomeDir()
		} else if !path.IsAbs(pattern) {
			if folder, err = os.Getwd(); err == nil {
				folder, err = filepath.EvalSymlinks(folder)
			}
		}
		if err != nil {
			return nil, err
		}
		absolute = append(absolute, path.Join(text.EscapeGlob(folder), pattern))
	}
	return absolute, nil
}

func (a *app) addGrant(subject rebac.Entity, grant policy.Grant) error {
	err := a.governor.Update(func(tx *store.Tx) (string, error) { return tx.AddGrant(subject, grant) })
	if err != nil {
		return err
	}
	a.say("Granted to %s as %s: %s", subject, grant.ID, describeGrant(grant))
	return emit(a, grantRow{subject, grant, store.Manual})
}

type grantRow struct {
	Subject rebac.Entity `json:"subject"`
	policy.Grant
	Source store.Source `json:"source"`
}

func (a *app) listGrantsCommand() *cobra.Command {
	var named string
	cmd := &cobra.Command{
		Use:   "list [SUBJECT]",
		Short: "List grants, from policy files and manual",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				named = args[0]
			}
			filter, err := parseRelationFilter(named, "", "", "")
			if err != nil {
				return usageError{err}
			}
			return a.listGrants(filter.Subject)
		},
	}
	cmd.Flags().StringVar(&named, "subject", "", "only this subject's, such as agent:dev")
	return cmd
}

func (a *app) listGrants(subject rebac.Entity) error {
	rows := []grantRow{}
	lines := [][]string{{"SUBJECT", "ID", "SOURCE", "GRANT"}}
	err := a.governor.View(func(tx *store.Tx) error {
		sets, err := tx.RuleSets(subject)
		for _, set := range sets {
			for _, grant := range set.Rules.Grants {
				rows = append(rows, grantRow{set.Subject, grant, set.Source})
				lines = append(lines, []string{set.Subject.String(), grant.ID, string(set.Source), describeGrant(grant)})
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	if len(rows) == 0 {
		lines = [][]string{{"No grants found."}}
	}
	return errors.Join(a.table(lines), emit(a, rows))
}

// describeGrant puts a grant in plain words.
func describeGrant(grant policy.Grant) string {
	var scopes []string
	describe := func(kind string, scope rawx.Scope, narrowing string) {
		if len(scope.Allow) == 0 {
			return
		}
		words := kind + " " + strings.Join(scope.Allow, ", ")
		if len(scope.Deny) > 0 {
			words += " except " + strings.Join(scope.Deny, ", ")
		}
		scopes = append(scopes, words+narrowing)
	}
	describe("paths", grant.Paths, "")
	describe("hosts", grant.Hosts, grant.DescribeRequests())
	describe("endpoints", grant.Endpoints, "")
	if len(scopes) == 0 {
		scopes = []string{"nothing"}
	}
	words := grant.Allowed.String() + " on " + strings.Join(scopes, "; ")
	if grant.When != "" {
		words += ", when " + string(grant.When)
	}
	if grant.Public {
		words += ", public"
	}
	if !grant.Expires.IsZero() {
		words += ", " + until(grant.Expires)
	}
	return words
}

func (a *app) removeGrantCommand() *cobra.Command {
	var id, neverHost string
	cmd := &cobra.Command{
		Use:   "remove SUBJECT (ID | --id ID | --never-host PATTERN)",
		Short: "Remove a manual grant, or an imported `never` host",
		Args:  cobra.RangeArgs(1, 2),
		RunE: func(_ *cobra.Command, args []string) error {
			subject, err := rebac.ParseSubject(args[0])
			if err != nil {
				return usageError{err}
			}
			if len(args) == 2 {
				id = args[1]
			}
			if (id == "") == (neverHost == "") {
				return usagef("name one grant, or one --never-host")
			}
			return a.removeGrant(subject, id, neverHost)
		},
	}
	cmd.Flags().StringVar(&id, "id", "", "the grant to remove")
	cmd.Flags().StringVar(&neverHost, "never-host", "", "the imported pattern to remove")
	return cmd
}

func (a *app) removeGrant(subject rebac.Entity, id, neverHost string) error {
	what := "grant " + id
	if neverHost != "" {
		what = "never host " + neverHost
	}
	err := a.governor.Update(func(tx *store.Tx) (string, error) {
		return fmt.Sprintf("remove from %s the %s", subject, what), tx.EditManualRules(subject, func(rules *policy.Rules) error {
			before := len(rules.Grants) + len(rules.Never.Hosts)
			rules.Grants = slices.DeleteFunc(rules.Grants, func(grant policy.Grant) bool { return grant.ID == id })
			rules.Never.Hosts = slices.DeleteFunc(rules.Never.Hosts, func(host string) bool { return host == neverHost })
			if len(rules.Grants)+len(rules.Never.Hosts) == before {
				return fmt.Errorf("%s has no manual %s (what comes from a policy file is removed there)", subject, what)
			}
			return nil
		})
	})
	if err != nil {
		return err
	}
	a.say("Removed from %s: %s", subject, what)
	return emit(a, struct {
		Subject rebac.Entity `json:"subject"`
		Removed string       `json:"removed"`
	}{subject, what})
}

// hintIfUngranted warns that tools alone reach nothing: a call needs a grant too.
func (a *app) hintIfUngranted(agent string) {
	if outline, err := a.governor.Outline(agent); err == nil {
		a.hintIfUngrantedIn(outline)
	}
}

func (a *app) hintIfUngrantedIn(outline *policy.Outline) {
	agent := outline.Agent()
	if len(outline.Definition().Grants) > 0 || outline.Definition().Held.IsSuperadmin() {
		return
	}
	a.hint("%s has no grant yet, so its tools can reach no file or host. To open this folder:", store.Agent(agent))
	a.hint("  %s", policy.AddGrantCommand(agent, policy.Grant{Grant: rawx.Grant{
		ID: "project", Paths: rawx.Scope{Allow: []string{"./**"}}, Allowed: rawx.Read | rawx.Write | rawx.Action,
	}}))
}
