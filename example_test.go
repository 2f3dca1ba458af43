package remit_test

import (
	"errors"
	"fmt"
	"log"
	"os"
	"time"

	"example.com/remit"
	"example.com/remit/rawx"
	"example.com/remit/rebac"
)

func Example() {
	home, err := os.MkdirTemp("", "remit")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(home)

	governor, err := remit.Open(home) // "" opens the home that the remit command uses
	if err != nil {
		log.Panic(err)
	}
	defer governor.Close()

	dev := remit.Agent("dev").InSession("dev-1", "")
	own, _ := governor.AccessSession(dev, "dev-1")
	fmt.Println(own.Allowed)

	restart, _ := governor.RunCommand(dev, rebac.Command{Group: "daemon", Subcommand: "restart"})
	fmt.Println(restart.Allowed)
	fmt.Println(restart.Denials[0].Message)
	fmt.Println(restart.Denials[0].Fix)
	// Output:
	// true
	// false
	// Permission denied: agent:dev requires execute on group:daemon
	// remit permissions grant agent:dev execute group:daemon_restart
}

func ExampleGovernor_Grant() {
	home, err := os.MkdirTemp("", "remit")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(home)
	governor, err := remit.Open(home)
	if err != nil {
		log.Panic(err)
	}
	defer governor.Close()

	support := rebac.Entity{Type: rebac.Agent, ID: "support"}
	err = errors.Join(
		governor.Grant(remit.Relation{Subject: support, Permission: rebac.Use.On(rebac.Tool, "WebFetch")}),
		governor.AddGrant(remit.ResourceGrant{
			Subject: support, Expires: time.Now().Add(8 * time.Hour),
			Grant: rawx.Grant{ID: "help", Hosts: rawx.Scope{Allow: []string{"help.example.com"}}, Allowed: rawx.Read},
		}),
	)
	if err != nil {
		log.Panic(err)
	}

	call := remit.ToolCall{Tool: "WebFetch", URL: "https://status.example.com/"}
	decision, _ := governor.UseTool(remit.Agent("support"), call)
	if decision.Approvable && personAgrees(decision.Denials) && governor.ApproveOnce(decision.ID) == nil {
		decision, _ = governor.UseTool(remit.Agent("support"), call)
	}
	fmt.Println(decision.Verdict)
	// Output:
	// Permission denied: agent:support requires read on host:status.example.com
	// allow
}

func personAgrees(denials []remit.Denial) bool {
	fmt.Println(denials[0].Message)
	return true
}
