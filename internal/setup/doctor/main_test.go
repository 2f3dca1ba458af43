package doctor

import (
	"os"
	"testing"

	"example.com/remit/internal/enforce/sandbox"
)

func TestMain(m *testing.M) {
	if code, isHelper := sandbox.RunHelper(os.Args); isHelper {
		os.Exit(code)
	}
	m.Run()
}
