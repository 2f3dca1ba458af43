package policy_test

import (
	"testing"

	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

func TestAClientsModelNeedsNoGrant(t *testing.T) {
	p := policy.New(policy.Sources{Agent: policy.Definition{Rules: policy.Rules{Never: policy.Never{Hosts: []string{"barred.example"}}}}}, policy.Protection{})
	model := policy.Model{{Host: "model.example", Port: 443}, {Host: "barred.example", Port: 443}}
	on := func(host string, port uint16, isLogin bool) policy.AccessNeed {
		return policy.AccessNeed{Capabilities: rawx.Action, Resource: rawx.Resource{Kind: rawx.Host, Name: host}, Port: port, Login: isLogin}
	}
	permitted := on("model.example", 443, false)
	if p.Objects(permitted, policy.Circumstances{Model: model}) || p.Objects(model.AsLogged([]policy.Need{permitted})[0], policy.Circumstances{}) {
		t.Error("the model was refused, at first or as it was logged")
	}
	if !p.Objects(permitted, policy.Circumstances{}) {
		t.Error("a call that is no client reached the model")
	}
	for _, need := range []policy.AccessNeed{on("model.example", 22, false), on("model.example", 443, true), on("other.example", 443, false), on("barred.example", 443, false)} {
		if !p.Objects(need, policy.Circumstances{Model: model}) {
			t.Errorf("permitted %+v", need)
		}
	}
}
