package audit

import (
	"reflect"
	"strings"
	"testing"

	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

func TestSecretsAreMaskedThroughoutAnEntry(t *testing.T) {
	const token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
	file := func(name string) rawx.Resource { return rawx.Resource{Kind: rawx.Path, Name: name} }
	build := func() *Entry {
		entry := sample("KEY=ledger tool --password hunter2 --token zq9 ledger " + token)
		entry.Needs = Needs{
			{Command: &policy.Command{Program: "tool", Operands: []string{"hunter2", "zq9", token}}, Word: "hunter2", Note: "of hunter2"},
			{Resource: file("/app/hunter2"), Suspected: true},
			{Resource: file("/app/zq9"), Suspected: true},
			{Resource: file("/app/ledger"), Capabilities: rawx.Read},
			{Resource: file("/app"), Tree: &policy.Tree{Found: []rawx.Resource{file("/app/" + token)}}},
		}
		entry.Objections = []policy.Objection{{Denied: "path:/app/hunter2", Message: token, Reason: "hunter2", Fix: "add " + token}}
		return entry
	}
	log, entry := openSmall(t, t.TempDir()), build()
	must(t, log.Append(entry))

	line := string(collect(t, log.Forward(0, Filter{}))[0].Line)
	if strings.Contains(line, "hunter2") || strings.Contains(line, "zq9") || strings.Contains(line, token) || !strings.Contains(line, "/app/ledger") {
		t.Errorf("logged %s", line)
	}
	if want := build(); entry.Input != want.Input || !reflect.DeepEqual(entry.Needs, want.Needs) || !reflect.DeepEqual(entry.Decision, want.Decision) {
		t.Errorf("the caller's entry became %+v", entry)
	}
}

func TestASecretThatANeedCutsShortIsMasked(t *testing.T) {
	entry := sample("mysql --password 'correct horse battery staple and then some more'")
	entry.Needs = Needs{{
		Command: &policy.Command{Program: "mysql", Operands: []string{"correct horse battery staple and then so…", "incorrect size…"}},
		Note:    "in 'correct horse…, as in correct ho…",
	}}
	need := entry.AsLogged().Needs[0]
	got := strings.Join(append(need.Command.Operands, need.Note), "|")
	if want := "[masked]…|incorrect size…|in '[masked]…, as in [masked]…"; got != want {
		t.Errorf("logged %s, want %s", got, want)
	}
}

// fillTexts puts text in every plain string below a value, to a depth. One of a named type is Remit's own word.
func fillTexts(value reflect.Value, text string, depth int) {
	switch kind := value.Kind(); {
	case depth == 0 || !value.CanSet():
	case value.Type() == reflect.TypeFor[string]():
		value.SetString(text)
	case kind == reflect.Struct:
		for _, field := range value.Fields() {
			fillTexts(field, text, depth)
		}
	case kind == reflect.Pointer:
		value.Set(reflect.New(value.Type().Elem()))
		fillTexts(value.Elem(), text, depth)
	case kind == reflect.Slice:
		value.Set(reflect.MakeSlice(value.Type(), 1, 1))
		fillTexts(value.Index(0), text, depth-1)
	}
}

func TestNoFieldEscapesMasking(t *testing.T) {
	const token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
	var entry Entry
	fillTexts(reflect.ValueOf(&entry).Elem(), token, 4)
	// These are ids, which no call chooses.
	entry.Approval, entry.Asked, entry.Grants = "", "", nil
	if body, err := encodeBody(*entry.AsLogged()); err != nil || strings.Contains(string(body), token) {
		t.Errorf("logged %s, %v", body, err)
	}
}
