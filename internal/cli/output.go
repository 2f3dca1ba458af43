package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"example.com/remit/internal/text"
)

// exitStatus ends a command that has already said all it has to say.
type exitStatus int

const (
	exitFailed exitStatus = 1
	exitUsage  exitStatus = 2
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// usageError is a mistake in the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// report prints a command's error and returns the exit code.
func (a *app) report(cmd *cobra.Command, err error) int {
	if err == nil {
		return 0
	}
	if status, isQuiet := errors.AsType[exitStatus](err); isQuiet {
		return int(status)
	}
	prefix := "remit: "
	for line := range strings.Lines(err.Error()) {
		a.hint("%s%s", prefix, strings.TrimSuffix(line, "\n"))
		prefix = ""
	}
	if _, isUsage := errors.AsType[usageError](err); isUsage {
		a.hint("Usage: %s (see `%s --help`)", cmd.UseLine(), cmd.CommandPath())
		return int(exitUsage)
	}
	return int(exitFailed)
}

// say prints one line of a result, unless the result is wanted as JSON.
func (a *app) say(format string, args ...any) {
	if !a.asJSON {
		fmt.Fprintln(a.stdout, text.Printable(fmt.Sprintf(format, args...)))
	}
}

// hint prints one line of advice.
func (a *app) hint(format string, args ...any) {
	fmt.Fprintln(a.stderr, text.Printable(fmt.Sprintf(format, args...)))
}

// table prints rows in columns, unless the result is wanted as JSON.
func (a *app) table(rows [][]string) error {
	if a.asJSON {
		return nil
	}
	var aligned strings.Builder
	columns := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = text.Printable(cell)
		}
		fmt.Fprintln(columns, strings.Join(cells, "\t"))
	}
	err := columns.Flush()
	// An empty last cell keeps its column together, and leaves only padding.
	for line := range strings.Lines(aligned.String()) {
		fmt.Fprintln(a.stdout, strings.TrimRight(line, " \n"))
	}
	return err
}

// emit prints a result if it is wanted as JSON. A command calls both say and emit, and one of them speaks.
func emit[Result any](a *app, result Result) error {
	if !a.asJSON {
		return nil
	}
	encoder := json.NewEncoder(a.stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(result)
}

// count returns "1 call" or "2 calls".
func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// conclude is [emit] for a command whose result may be a failure, which its exit code then tells.
func conclude[Result any](a *app, result Result, succeeded bool) error {
	if err := emit(a, result); err != nil || succeeded {
		return err
	}
	return exitFailed
}

// progress returns a function that is hint at most once a second, and silent for the first.
func (a *app) progress() func(format string, args ...any) {
	reported := time.Now()
	return func(format string, args ...any) {
		if time.Since(reported) > time.Second {
			reported = time.Now()
			a.hint(format, args...)
		}
	}
}
