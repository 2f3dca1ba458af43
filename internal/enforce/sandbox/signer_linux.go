package sandbox

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/enforce/sandbox/stub"
	"example.com/remit/internal/git"
	"example.com/remit/internal/policy"
)

// keyCommandStub is the name of the stub for gpg.ssh.defaultKeyCommand.
const keyCommandStub = "signing-key"

// signer is how the user signs in a folder.
type signer struct {
	policy *policy.Policy
	env    []string
	// personal is their own config, which alone names what runs outside.
	personal git.Config
	// effective is what git reads there, and trusted the same in the project's repository, whose signing key takes a yes to change.
	effective, trusted git.Config
}

func findSigner(p *policy.Policy, dir string, env []string) (s signer, err error) {
	s = signer{policy: p, env: env}
	repo, _ := git.Find(dir)
	if s.personal, err = repo.PersonalConfig(s.getenv, reachOf(p).mayHaveWritten); err != nil {
		return s, err
	}
	s.effective, s.trusted = s.personal, s.personal
	// Git itself says what is wrong with the config of a repository.
	if effective, err := repo.Configs(repo.Branch(s.getenv), s.getenv); err == nil {
		if s.effective = effective[0]; slices.Contains(p.WorkTrees(), repo.Top) {
			s.trusted = s.effective
		}
	}
	return s, nil
}

func (s signer) getenv(name string) string { return lookUp(s.env, name) }

// expanded returns a path of git's config with the home filled in.
func (s signer) expanded(name string) string {
	if rest, inHome := strings.CutPrefix(name, "~/"); inHome {
		return s.getenv("HOME") + "/" + rest
	}
	return name
}

// program returns the user's own for a format.
func (s signer) program(format git.SignatureFormat) (string, error) {
	name := s.expanded(s.personal.Signer(format))
	program, err := reachOf(s.policy).find(name, s.getenv("PATH"))
	if program == "" && err == nil {
		err = fmt.Errorf("%s is not installed", name)
	}
	return program, err
}

// settings returns those that send git to the stubs. A user who has no key gets none.
func (s signer) settings() (settings [][2]string) {
	if !s.trusted.MentionsSigning() && !exists(cmp.Or(s.getenv("GNUPGHOME"), filepath.Join(s.getenv("HOME"), ".gnupg"))) {
		return nil
	}
	for _, format := range []git.SignatureFormat{git.OpenPGP, git.X509, git.SSH} {
		settings = append(settings, [2]string{format.ProgramKey(), stub.Path(format.UsualProgram())})
	}
	if s.personal.Get(git.KeyCommandKey) != "" {
		settings = append(settings, [2]string{git.KeyCommandKey, stub.Path(keyCommandStub)})
	}
	return settings
}

// Signer names the program and the key with which Remit signs for a confined git in a folder, or returns "" if git is not set up to sign.
func Signer(p *policy.Policy, dir string, env []string) (string, error) {
	s, err := findSigner(p, dir, env)
	if err != nil || !s.trusted.MentionsSigning() {
		return "", err
	}
	format := s.trusted.Format()
	program, err := s.program(format)
	key := cmp.Or(s.trusted.Get(git.SigningKey), s.personal.Committer(s.getenv))
	if command := s.personal.Get(git.KeyCommandKey); format == git.SSH && s.trusted.Get(git.SigningKey) == "" {
		if key = "that `" + command + "` gives"; command == "" {
			return "", fmt.Errorf("%s is not set", git.SigningKey)
		}
	}
	return program + ", with the key " + key, err
}
