package rebac_test

import (
	"errors"
	"fmt"

	"example.com/remit/rebac"
)

func ExampleSet_Check() {
	dev := rebac.NewSet(rebac.Use.On(rebac.ToolGroup, "read-only"), rebac.Access.On(rebac.Session, "dev-*"))

	fmt.Println(dev.Check(rebac.Use.On(rebac.Tool, "Bash")).Allowed())
	fmt.Println(dev.Check(rebac.Use.On(rebac.Tool, "Grep")).Via())
	fmt.Println(dev.Check(rebac.Access.On(rebac.Session, "dev-review")).Via())
	// Output:
	// false
	// use toolgroup:read-only
	// access session:dev-*
}

func ExampleCaller_ReadContact() {
	sales := rebac.NewSet(rebac.ReadTaggedContacts.On(rebac.System, "leads"))
	contact := rebac.ContactInfo{ID: "5511999999999", Tags: []string{"leads"}}

	answer, met := sales.Meets(rebac.Caller{Agent: "sales"}.ReadContact(contact))
	fmt.Println(met, answer.Via())
	// Output: true read_tagged_contacts system:leads
}

func ExamplePermission_Validate() {
	err := rebac.Use.On(rebac.Executable, "git").Validate()
	if mistake, ok := errors.AsType[*rebac.MistakeError](err); ok {
		fmt.Println(mistake.Meant)
	}
	// Output: execute executable:git
}
