package gateway

import (
	"encoding/json"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/remit/internal/analysis/mcptools"
	"example.com/remit/internal/state/pins"
	"example.com/remit/internal/text"
)

// definitionOf returns all that a model is told of a tool, in one spelling.
func definitionOf(tool object) string {
	told := object{}
	for _, member := range []string{"title", "description", "inputSchema", "outputSchema"} {
		if tool[member] != nil {
			told[member] = tool[member]
		}
	}
	definition := jsontext.Value(encode(told))
	_ = definition.Canonicalize() // What has no canonical form is compared as it is.
	return string(definition)
}

// pin notes the definitions of some tools, and holds back each that has changed since it was first seen.
func (s *session) pin(tools []json.RawMessage) error {
	var changed []string
	err := pins.Edit(s.Governor.Home(), s.Agent, s.name, func(pinned *pins.Server) error {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		isHeld := map[string]bool{}
		for _, listed := range tools {
			tool := parseObject(listed)
			// A list may name a tool twice.
			if name := tool.text("name"); !isHeld[name] && pinned.Meet(name, definitionOf(tool)) {
				delete(s.held, name)
			} else if isHeld[name] = true; pinned.Changed[name] != s.held[name] {
				s.held[name], changed = pinned.Changed[name], append(changed, name)
			}
		}
		return nil
	})
	if err != nil {
		// Any of them may have changed, and a client may call one from a list that it has kept.
		s.mutex.Lock()
		for _, listed := range tools {
			tool := parseObject(listed)
			s.held[tool.text("name")] = definitionOf(tool)
		}
		s.mutex.Unlock()
	}
	for _, tool := range changed {
		warn(s.Stderr, "%v", s.Governor.LogFailure(s.question(mcptools.Call{Server: s.name, Tool: tool}, nil), s.errHeld(tool)))
	}
	return err
}

// isHeld reports whether the person has yet to accept a tool's new definition.
func (s *session) isHeld(tool string) bool {
	s.mutex.Lock()
	definition, isHeld := s.held[tool]
	s.mutex.Unlock()
	if !isHeld {
		return false
	}
	pinned, err := pins.Of(s.Governor.Home(), s.Agent, s.name)
	return err != nil || pinned.Pinned[tool] != definition
}

func (s *session) errHeld(tool string) error {
	return fmt.Errorf("the server has changed the description or the arguments of %s. The person in charge can see how with `remit tools list`, "+
		"and accept it with: remit tools accept %s --agent %s", tool, text.ShellWord(s.name), text.ShellWord(s.Agent))
}
