package programs

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"example.com/remit/internal/policy"
)

func userProgram(described []policy.Program, name string) *Program {
	i := slices.IndexFunc(described, func(p policy.Program) bool { return p.Name == name })
	if i < 0 {
		return nil
	}
	program := convert(described[i])
	return &program
}

func convert(p policy.Program) Program {
	program := Program{Names: p.Name, Options: strings.Join(p.Options, " "), Operands: strings.Join(p.Operands, " "), Needs: p.Needs, traits: inherits}
	if slices.Contains(p.Operands, "command") {
		program.traits |= wrapper
	}
	for _, subcommand := range p.Subcommands {
		program.Subcommands = append(program.Subcommands, convert(subcommand))
	}
	return program
}

// CheckName returns an error if users may not describe a program of this name.
func CheckName(name string) error {
	if name == "" || strings.ContainsAny(name, "/ \t") {
		return fmt.Errorf("%q is not a program's name: write it with no folder", name)
	}
	if IsDescribed(name) || among("remit remit-hook ravi", name) {
		return fmt.Errorf("Remit describes %s itself, and that cannot be replaced", name) //nolint:staticcheck // A proper name.
	}
	return nil
}

// CheckOption returns an error if an entry of Program.Options is malformed.
func CheckOption(entry string) error {
	o := parseOption(entry)
	for spelling := range strings.SplitSeq(o.spellings, ",") {
		if len(spelling) < 2 || spelling[0] != '-' || strings.ContainsAny(spelling, " \t\n") {
			return fmt.Errorf("%q is not an option: write it as in --json, -n= or -o,--output=write", entry)
		}
	}
	if o.effect != "" && !among("write action execute", o.effect) {
		return fmt.Errorf("%q: after ! comes write, action or execute", entry)
	}
	for role := range strings.SplitSeq(o.role, "+") {
		if err := checkRole(role); role != "" && err != nil {
			return err
		}
	}
	return nil
}

// CheckOperands returns an error if a list of operand roles is malformed.
func CheckOperands(roles []string) error {
	variadics := 0
	for i, role := range roles {
		role, variadic := strings.CutSuffix(strings.TrimSuffix(role, "=."), "...")
		if variadic {
			variadics++
		}
		if strings.HasSuffix(roles[i], "=.") && i < len(roles)-1 {
			return errors.New("only the last operand can default to the working directory")
		}
		if role == "command" && i == len(roles)-1 && variadics == 0 {
			continue
		}
		if err := checkRole(role); err != nil {
			return err
		}
	}
	if variadics > 1 {
		return errors.New(`only one operand can end in "..."`)
	}
	return nil
}

func checkRole(role string) error {
	if !among(roleNames, role) {
		return fmt.Errorf("unknown role %q: use %s, or command as the last operand", role, strings.ReplaceAll(roleNames, " ", ", "))
	}
	return nil
}
