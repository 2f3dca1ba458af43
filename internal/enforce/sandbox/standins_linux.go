package sandbox

import (
	"fmt"
	"slices"
	"strings"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/policy"
	"example.com/remit/internal/policy/secret"
	"example.com/remit/internal/text"
	"example.com/remit/rawx"
)

// mostNamed bounds the files or variables that one note names, and the lines that it adds to the log.
const mostNamed = 5

// toldAbout is something that the model has heard of: when a call first met it, or when one that met it first failed.
type toldAbout struct {
	name     string
	isFailed bool
}

// news returns those of some names that the session has not told of yet.
func (s *session) news(names []string, isFailed bool) []string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.DeleteFunc(names, func(name string) bool {
		isTold := s.told[toldAbout{name, isFailed}]
		s.told[toldAbout{name, isFailed}], s.told[toldAbout{name, false}] = true, true
		return isTold
	})
}

// tellOfStandIns says which stand-ins a call has had, since a program that misbehaves over one cannot.
func (c *runningCall) tellOfStandIns(opened []string, code int) {
	var withKeys, empty []string
	// A package manager reads its config at each start, and the proxy says when it lacks a login.
	opened = slices.DeleteFunc(opened, func(name string) bool { return code == 0 && secret.IsPackageConfig(name) })
	for i, name := range c.session.news(opened, code != 0) {
		file := rawx.Resource{Kind: rawx.Path, Name: name, FoldCase: true}
		if c.files.StandInFor(file) == policy.SecretValues {
			withKeys = append(withKeys, name)
		} else {
			empty = append(empty, name)
		}
		if file.FoldCase = false; i < mostNamed {
			need := policy.Access(rawx.Read, file)
			need.Note = "a program of the call " + c.loggedAs + " was given its stand-in"
			request := c.request
			request.Tool, request.Input, request.Needs = StandInTool, analysis.Input{FilePath: name}, []policy.Need{need}
			if _, err := c.session.governor.Enforce(request); err != nil {
				c.print(err.Error())
			}
		}
	}
	if withKeys != nil {
		c.print("programs here read a stand-in, with dummy values, for " + listOf(withKeys) + ". " + howToReveal)
	}
	if empty != nil {
		c.print("programs here read an empty stand-in for " + listOf(empty) + ", which the policy lists under never. " +
			"If they need its keys, ask the person to move it to secrets.files in remit.yaml, and run `remit permissions sync`")
	}
	var variables []string
	for _, variable := range c.call.Env {
		// Nothing shows which variables a program reads.
		name, value, _ := strings.Cut(variable, "=")
		mayMatter := strings.Contains(c.call.Command, name) || code != 0 && c.runsCode
		if mayMatter && !c.policy.PassesVariable(name, value) && secret.InVariable(name, value) != nil && !slices.Contains(c.policy.SentKeys(), name) {
			variables = append(variables, name)
		}
	}
	if variables = c.session.news(variables, code != 0); len(variables) > 0 {
		c.print("programs here do not get the real value of " + listOf(variables) + ". " + howToReveal)
	}
}

const howToReveal = "If they need a real value, ask the person to add its key to secrets.reveal in their policy, or to secrets.send if it is only sent to a host, and run `remit permissions sync`"

func listOf(names []string) string {
	list := text.Printable(strings.Join(names[:min(len(names), mostNamed)], ", "))
	if len(names) > mostNamed {
		list += fmt.Sprintf(" and %d more", len(names)-mostNamed)
	}
	return list
}
