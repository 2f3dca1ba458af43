package cli_test

import (
	"github.com/ncruces/go-sqlite3"
	"github.com/rogpeppe/go-internal/testscript"
)

// sqlite is the script command `sqlite DB FILE`, which runs a file of SQL.
func sqlite(ts *testscript.TestScript, _ bool, args []string) {
	conn, err := sqlite3.Open(ts.MkAbs(args[0]))
	ts.Check(err)
	defer conn.Close()
	ts.Check(conn.Exec(ts.ReadFile(args[1])))
}
