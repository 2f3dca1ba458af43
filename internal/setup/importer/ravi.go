// Package importer reads the policies of Ravi and Ghostlight. It changes
// neither them nor Remit's store.
package importer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/state/config"
	"example.com/remit/internal/state/store"
	"example.com/remit/rebac"
)

// Ravi is what a Ravi database grants.
type Ravi struct {
	// Relations holds each relation once, with the source that it had in Ravi.
	Relations []store.Relation
	// Folders maps an agent's id to its working directory, as Ravi spells it.
	Folders map[string]string
	Skipped []Skipped

	seen map[store.Relation]bool
}

// Skipped is a row that is not carried over.
type Skipped struct {
	Row    string `json:"row"`
	Reason string `json:"reason"`
}

// row maps a column's name to its text. Ravi's versions differ in their columns, and one that is absent or null reads as "".
type row map[string]string

// ReadRavi reads a Ravi database, which may be in use, as it stands at one moment.
func ReadRavi(path string, now time.Time) (*Ravi, error) {
	// SQLite's own error would not say why the file cannot be opened.
	if _, err := os.Stat(path); err != nil {
		return nil, fmt.Errorf("reading the Ravi database: %w", err)
	}
	ravi := &Ravi{Folders: map[string]string{}, seen: map[store.Relation]bool{}}
	conn, err := sqlite3.OpenFlags(path, sqlite3.OPEN_READONLY)
	if err == nil {
		err = errors.Join(ravi.read(conn, now), conn.Close())
	}
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read as a Ravi database: %w", path, err)
	}
	return ravi, nil
}

func (r *Ravi) read(conn *sqlite3.Conn, now time.Time) error {
	if err := errors.Join(conn.BusyTimeout(5*time.Second), conn.Exec("BEGIN")); err != nil {
		return err
	}
	has := map[string]bool{}
	err := eachRow(conn, "SELECT name FROM sqlite_schema", func(table row) { has[table["name"]] = true })
	// Later releases have only agents. Naming the columns makes it an error if one is missing.
	if err == nil && (has["relations"] || !has["agents"]) {
		err = eachRow(conn, "SELECT subject_type, subject_id, relation, object_type, object_id, * FROM relations",
			func(relation row) { r.addRelation(relation, now) })
	}
	if err != nil || !has["agents"] {
		return err
	}
	return eachRow(conn, "SELECT id, * FROM agents", r.addAgent)
}

func eachRow(conn *sqlite3.Conn, query string, use func(row)) error {
	statement, _, err := conn.Prepare(query)
	if err != nil {
		return err
	}
	for statement.Step() {
		values := row{}
		for i := range statement.ColumnCount() {
			values[statement.ColumnName(i)] = statement.ColumnText(i)
		}
		use(values)
	}
	if err := statement.Err(); err != nil {
		_ = statement.Close()
		return err
	}
	return statement.Close()
}

func (r *Ravi) addRelation(values row, now time.Time) {
	subject := values["subject_type"] + ":" + values["subject_id"]
	permission := rebac.Relation(values["relation"]).On(rebac.Type(values["object_type"]), values["object_id"])
	source := store.Manual
	if values["source"] == string(store.Config) {
		source = store.Config
	}
	if reason := lapse(values, now); reason != "" {
		r.skip(subject, permission, reason)
		return
	}
	r.add(subject, permission, source)
}

// lapse says why a row does not stand for a lasting relation, if it does not.
func lapse(values row, now time.Time) string {
	isSet := func(column string) bool { return values[column] != "" && values[column] != "0" }
	switch expiry, err := strconv.ParseInt(values["expires_at"], 10, 64); {
	case isSet("revoked_at"):
		return "it was revoked"
	case !isSet("expires_at"):
		return ""
	case err == nil && expiry <= now.Unix():
		return "it has expired"
	default:
		return "it is temporary, and an import would make it last"
	}
}

// addAgent derives what Ravi derives from an agent's settings at each start.
func (r *Ravi) addAgent(values row) {
	subject := "agent:" + values["id"]
	r.Folders[values["id"]] = values["cwd"]
	// A profile says what the agent holds, whatever its name.
	if profile := r.addRuntimePermissions(subject, values["defaults"]); profile == "" && values["id"] == config.SuperadminID {
		r.add(subject, rebac.Superadmin(), store.Config)
	}
	if scope := values["contact_scope"]; scope != "" {
		if permission, err := config.ContactScope(scope); err != nil {
			r.Skipped = append(r.Skipped, Skipped{subject + " contact_scope", err.Error()})
		} else {
			r.add(subject, permission, store.Config)
		}
	}
	var sessions []string
	if list := values["allowed_sessions"]; list != "" && json.Unmarshal([]byte(list), &sessions) != nil {
		r.Skipped = append(r.Skipped, Skipped{subject + " allowed_sessions", fmt.Sprintf("%q is not a JSON list of names", list)})
		return
	}
	for _, session := range sessions {
		r.add(subject, rebac.Access.On(rebac.Session, session), store.Config)
	}
}

// addRuntimePermissions reads what Ravi's later releases keep in an agent's defaults, in place of relations, and returns its profile.
func (r *Ravi) addRuntimePermissions(subject, defaults string) (profile string) {
	var parsed struct{ RuntimePermissions map[string]json.RawMessage }
	var capabilities []json.RawMessage
	err := json.Unmarshal([]byte(cmp.Or(defaults, "{}")), &parsed)
	for _, key := range slices.Sorted(maps.Keys(parsed.RuntimePermissions)) {
		switch value := parsed.RuntimePermissions[key]; key {
		case "profile":
			err = errors.Join(err, json.Unmarshal(value, &profile))
		case "capabilities":
			err = errors.Join(err, json.Unmarshal(value, &capabilities))
		default:
			r.Skipped = append(r.Skipped, Skipped{subject + " runtimePermissions." + key, "Remit does not know this key: if it narrows the agent, do the same yourself"})
		}
	}
	if err != nil {
		r.Skipped = append(r.Skipped, Skipped{subject + " defaults", "its runtimePermissions cannot be read: " + err.Error()})
		return ""
	}
	switch profile {
	case "", "chat-only":
	case "full-access":
		r.add(subject, rebac.Superadmin(), store.Config)
	default:
		r.Skipped = append(r.Skipped, Skipped{subject + " profile " + profile, "Remit does not know what it grants: give the agent its tools and programs yourself"})
	}
	for _, capability := range capabilities {
		var written string
		_ = json.Unmarshal(capability, &written) // What is no text has no three parts.
		if parts := strings.SplitN(written, ":", 3); len(parts) == 3 {
			r.add(subject, rebac.Relation(parts[0]).On(rebac.Type(parts[1]), parts[2]), store.Config)
		} else {
			r.Skipped = append(r.Skipped, Skipped{subject + " " + string(capability), "it is not of the form RELATION:TYPE:ID"})
		}
	}
	return profile
}

func (r *Ravi) add(subjectText string, permission rebac.Permission, source store.Source) {
	subject, err := rebac.ParseSubject(subjectText)
	if err == nil {
		err = permission.Validate()
	}
	if mistake, ok := errors.AsType[*rebac.MistakeError](err); ok && mistake.Meant.Validate() == nil {
		err = fmt.Errorf("%w; it was probably meant as: %s", err, policy.GrantRelationCommand(subject, mistake.Meant))
	}
	if err != nil {
		r.skip(subjectText, permission, err.Error())
		return
	}
	if key := (store.Relation{Subject: subject, Permission: permission}); !r.seen[key] {
		r.seen[key] = true
		r.Relations = append(r.Relations, store.Relation{Subject: subject, Permission: permission, Source: source})
	}
}

func (r *Ravi) skip(subject string, permission rebac.Permission, reason string) {
	r.Skipped = append(r.Skipped, Skipped{subject + " " + permission.String(), reason})
}

// Agents returns the ids of the agents that hold a relation, in order.
func (r *Ravi) Agents() []string {
	agents := []string{}
	for _, relation := range r.Relations {
		if relation.Subject.Type == rebac.Agent {
			agents = append(agents, relation.Subject.ID)
		}
	}
	slices.Sort(agents)
	return slices.Compact(agents)
}
