package remit_test

import (
	"fmt"
	"log"
	"os"

	"example.com/remit"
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
