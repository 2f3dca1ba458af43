package rawx_test

import (
	"fmt"
	"log"

	"example.com/remit/rawx"
)

func ExampleCheck() {
	grant, err := rawx.ParseGrant([]byte(`{
		"id": "crm",
		"hosts": {"allow": ["*.crm.example.com"], "deny": ["admin.crm.example.com"]},
		"allowed": ["read", "action", "write"]
	}`))
	if err != nil {
		log.Fatal(err)
	}
	for _, url := range []string{"https://eu.crm.example.com/leads", "https://ADMIN.crm.example.com:8443/"} {
		page, err := rawx.ParseURL(url)
		if err != nil {
			log.Fatal(err)
		}
		result := rawx.Check([]rawx.Grant{grant}, page, rawx.Read|rawx.Execute)
		fmt.Println(page, "lacks", result.Missing)
	}
	// Output:
	// host:eu.crm.example.com lacks execute
	// host:admin.crm.example.com lacks read,execute
}

func ExampleGrant_Evaluate() {
	project := rawx.Grant{ID: "project", Paths: rawx.Scope{Allow: []string{"/app/**"}, Deny: []string{"/app/**/.env"}}}
	fmt.Println(project.Evaluate(rawx.Resource{Kind: rawx.Path, Name: "/app/api/.env"}) == rawx.Denied)
	// Output: true
}
