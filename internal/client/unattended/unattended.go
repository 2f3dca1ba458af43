// Package unattended describes how a client starts when all of it runs in the sandbox: with
// stand-ins for its keys, and with a folder of the run's own in the place of the person's.
package unattended

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/policy"
	"example.com/remit/internal/policy/secret"
	"example.com/remit/internal/text"
	"example.com/remit/rawx"
)

// Profile is what one client needs for that. The zero Profile serves a program of which nothing is known.
type Profile struct {
	// Folder is the name of its folder in the home. Variable moves it: to its value, or if IsBelow is set, into that.
	Folder, Variable string
	IsBelow          bool
	// Shown are the names in that folder which it gets as they are, read-only.
	Shown []string
	// History is the name there of its past sessions, which last from one run to the next.
	History string
	// Helpers, if set, is the name there of the programs that it puts on the PATH of its shell calls.
	Helpers string
	// Prepare finds its model and its keys, and copies its settings.
	Prepare func(*Start) error
	// ReadScript, if set, finds the command in a text that the client hands to a shell.
	ReadScript func(script string, getenv func(name string) string) Script
}

// Script is a text that a client hands to a shell.
type Script struct {
	// Command is what is judged, and Text what runs.
	Command, Text string
	// DirFile, if set, is to get what Text writes to descriptor 3.
	DirFile string
	// EmptyFile, if set, is one that the client expects to find afterwards.
	EmptyFile string
	// IsConfigured is set for a hook or the like. The person chose it, so it is confined and not judged.
	IsConfigured bool
	// IsNeedless is set for the client's own housekeeping, which it does without.
	IsNeedless bool
}

// Read makes sense of a text that the client hands to a shell.
func (p Profile) Read(script string, getenv func(name string) string) Script {
	if p.ReadScript != nil {
		return p.ReadScript(script, getenv)
	}
	// Copilot CLI asks a login shell for its variables, which would be reported as a refusal in each run.
	return Script{Command: script, Text: script, IsNeedless: strings.HasPrefix(script, "printf %s '__copilot_login_env_snapshot_")}
}

// Start is one start of a client.
type Start struct {
	Profile
	Argv []string
	// Dir is where it starts, and Hook the program that is its pre-tool hook there.
	Dir, Hook string
	// Getenv reads the person's variables.
	Getenv func(name string) string
	// Path is the place of the client's folder, or "".
	Path string

	// Model is where it may send its keys.
	Model policy.Model
	// Keys holds those by their stand-ins. KeyVariables and KeyFiles are where they were found.
	Keys                   map[string]string
	KeyVariables, KeyFiles []string
	// Variables are set for the client alone.
	Variables []string
	// Settings and State are the files of its folder, by name. It can change only the second kind.
	Settings, State map[string]string

	// plainHosts are those of Model that take no TLS and are not this machine.
	plainHosts []string
}

// Request is what a person asks to have run.
type Request struct {
	Argv      []string
	Dir, Hook string
	Getenv    func(name string) string
	// Models are URLs, and Keys the names of variables, besides those that the profile finds.
	Models, Keys []string
}

// Start works out how the client starts.
func (p Profile) Start(r Request) (*Start, error) {
	s := &Start{
		Profile: p, Argv: slices.Clone(r.Argv), Dir: r.Dir, Hook: r.Hook, Getenv: r.Getenv,
		Keys: map[string]string{}, Settings: map[string]string{}, State: map[string]string{},
	}
	if p.Prepare != nil {
		if err := s.locate(); err != nil {
			return nil, err
		}
		if err := p.Prepare(s); err != nil {
			return nil, err
		}
	}
	for _, name := range r.Keys {
		if r.Getenv(name) == "" {
			return nil, fmt.Errorf("the variable %s, which is to hold the key, is not set", text.Printable(name))
		}
	}
	s.TakeKeys(r.Keys...)
	if err := s.AddModel(r.Models...); err != nil {
		return nil, err
	}
	if len(s.Keys) > 0 && s.plainHosts != nil {
		return nil, fmt.Errorf("a key goes to another machine only over TLS: name the model at %s with https://", s.plainHosts[0])
	}
	return s, nil
}

// locate finds the client's folder, without links, since it becomes a mount.
func (s *Start) locate() error {
	folder := s.Getenv(s.Variable)
	switch {
	case folder == "" && !filepath.IsAbs(s.Getenv("HOME")):
		return errors.New("HOME is not set to an absolute path, so the client's folder cannot be found")
	case folder == "":
		folder = filepath.Join(s.Getenv("HOME"), s.Folder)
	case s.IsBelow:
		folder = filepath.Join(folder, s.Folder)
	}
	if !filepath.IsAbs(folder) {
		folder = filepath.Join(s.Dir, folder)
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	below := ""
	if s.IsBelow {
		folder, below = filepath.Split(folder)
	}
	folder, err := filepath.EvalSymlinks(folder)
	s.Path, s.Variables = filepath.Join(folder, below), append(s.Variables, s.Variable+"="+folder)
	return err
}

// AddModel lets the client reach the servers of some URLs.
func (s *Start) AddModel(addresses ...string) error {
	for _, address := range addresses {
		parsed, err := url.Parse(address)
		if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" {
			return fmt.Errorf("the model's address, %q, is no http:// or https:// URL", secret.Mask(address))
		}
		host, err := rawx.ParseHost(parsed.Hostname())
		if err != nil {
			return fmt.Errorf("the model's address, %q: %w", secret.Mask(address), err)
		}
		s.Model = append(s.Model, policy.Server{Host: host.Name, Port: policy.PortOf(address)})
		if parsed.Scheme == "http" && !(policy.AccessNeed{Resource: host}).IsOnLoopback() {
			s.plainHosts = append(s.plainHosts, host.Name)
		}
	}
	return nil
}

// TakeKeys gives the client a stand-in for each of some variables that is set.
func (s *Start) TakeKeys(names ...string) {
	for _, name := range names {
		if value := s.Getenv(name); value != "" && !slices.Contains(s.KeyVariables, name) {
			s.KeyVariables, s.Variables = append(s.KeyVariables, name), append(s.Variables, name+"="+s.standIn(value))
		}
	}
}

// standIn returns one for a key. A JWT keeps its claims, which a client reads, and which are no key without the signature.
func (s *Start) standIn(key string) string {
	claims := ""
	if strings.HasPrefix(key, "eyJ") && strings.Count(key, ".") == 2 {
		cut := strings.LastIndexByte(key, '.') + 1
		claims, key = key[:cut], key[cut:]
	}
	for standIn, known := range s.Keys {
		if known == key {
			return claims + standIn
		}
	}
	standIn := secret.NewSent("client", fmt.Sprint(len(s.Keys)), key).StandIn
	s.Keys[standIn] = key
	return claims + standIn
}

// AddOptions puts options before the client's own, if the program is the client itself and not one that starts it.
func (s *Start) AddOptions(program string, options ...string) {
	if s.Is(program) {
		s.Argv = slices.Insert(s.Argv, 1, options...)
	}
}

// Is reports whether the program that is started has a name.
func (s *Start) Is(program string) bool { return filepath.Base(s.Argv[0]) == program }
