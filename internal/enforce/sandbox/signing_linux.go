package sandbox

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"example.com/remit/internal/analysis"
	"example.com/remit/internal/enforce/sandbox/jail"
	"example.com/remit/internal/enforce/sandbox/stub"
	"example.com/remit/internal/git"
	"example.com/remit/internal/text"
)

// largestSigned bounds a commit, a tag or a signature.
const largestSigned = 16 << 20

// signing is one request of git's to a signer. No word of the stub's reaches the real one unchecked.
type signing struct {
	*stubRun
	signer
	format git.SignatureFormat
	// folder is Remit's own, for the files that the real one is given.
	folder string
}

// signerStub returns the handler that has serve answer for a format's program.
func signerStub(format git.SignatureFormat, serve func(signing) (int, error)) stubHandler {
	return func(r *stubRun) (code int, err error) {
		s := signing{stubRun: r, format: format}
		if s.signer, err = findSigner(r.call.policy, r.dir, r.call.call.Env); err != nil {
			return 0, err
		}
		folder, err := jail.NewTempFolder(r.call.session.stateFolder)
		if err != nil {
			return 0, err
		}
		defer folder.Remove() //nolint:errcheck // The next jail to end tries again.
		s.folder = folder.Name()
		return serve(s)
	}
}

// plain leaves a request that is not for the user's keys, such as a test suite's, to the program inside.
func (s signing) plain() (int, error) { return 0, become(s.expanded(s.effective.Signer(s.format))) }

// otherKey is plain for a request to sign. Git shows a signer's stderr only if it fails.
func (s signing) otherKey() (int, error) {
	fmt.Fprintf(s.streams[2], "remit: only the key that the user's %s names signs from outside the sandbox\n", git.SigningKey)
	return s.plain()
}

// serveGPG answers for gpg, and for the programs that take the same arguments.
func serveGPG(s signing) (int, error) {
	args := slices.DeleteFunc(slices.Clone(s.Args[1:]), func(word string) bool { return word == "--keyid-format=long" })
	switch {
	case lookUp(s.Env, "GNUPGHOME") != s.getenv("GNUPGHOME"), lookUp(s.Env, "HOME") != s.getenv("HOME"):
	case len(args) == 3 && args[0] == "--status-fd=2" && args[1] == "-bsau":
		key := cmp.Or(s.trusted.Get(git.SigningKey), s.personal.Committer(s.getenv))
		if args[2] != key {
			return s.otherKey()
		}
		object, err := s.object(s.streams[0])
		if err != nil {
			return 0, err
		}
		return s.run(bytes.NewReader(object), "--status-fd=2", "-bsau", key)
	case len(args) == 4 && args[0] == "--status-fd=1" && args[1] == "--verify" && args[3] == "-":
		signature, err := s.copied(args[2])
		if err != nil {
			return 0, err
		}
		args = []string{"--status-fd=1", "--verify", signature, "-"}
		if s.format == git.OpenPGP {
			// A signature can name a server to fetch its key from.
			args = append([]string{"--keyid-format=long", "--no-auto-key-retrieve"}, args...)
		}
		return s.run(s.streams[0], args...)
	}
	return s.plain()
}

// serveSSH answers for ssh-keygen.
func serveSSH(s signing) (int, error) {
	options, operands := map[string]string{}, []string(nil)
	for args := s.Args[1:]; len(args) > 0; args = args[1:] {
		switch word := args[0]; {
		case len(args) > 1 && slices.Contains([]string{"-Y", "-n", "-f", "-s", "-I", "-r"}, word):
			options[word], args = args[1], args[1:]
		case word == "-U", strings.HasPrefix(word, "-Overify-time="):
			options[word[:2]] = word
		case word != "":
			operands = append(operands, word)
		}
	}
	allowed := s.expanded(s.personal.Get(git.AllowedSignersKey))
	switch operation := options["-Y"]; {
	case operation == "sign" && options["-n"] == "git" && len(operands) == 1:
		return s.signWithSSH(options["-f"], options["-U"] != "", operands[0])
	case (operation == "find-principals" || operation == "verify") && filepath.IsAbs(allowed) && options["-f"] == allowed:
		signature, err := s.copied(options["-s"])
		if err != nil {
			return 0, err
		}
		args := []string{"-Y", operation, "-f", allowed, "-s", signature}
		if operation == "verify" {
			args = append(args, "-n", "git", "-I", options["-I"])
			if revoked := s.expanded(s.personal.Get(git.RevocationsKey)); filepath.IsAbs(revoked) && exists(revoked) {
				args = append(args, "-r", revoked)
			}
		}
		if verifyTime := options["-O"]; verifyTime != "" {
			args = append(args, verifyTime)
		}
		return s.run(s.streams[0], args...)
	case operation == "check-novalidate":
		// It needs no key, and the user's own program may not run inside.
		return 0, become(git.SSH.UsualProgram())
	}
	return s.plain()
}

// signWithSSH signs a file of the stub's, and puts the signature beside it.
func (s signing) signWithSSH(keyFile string, usesAgent bool, name string) (int, error) {
	key := s.trusted.Get(git.SigningKey)
	if key == "" {
		key, _ = s.defaultKey() // Git has failed on that already.
	}
	if literal := git.LiteralKey(key); literal != "" {
		given, err := s.read(keyFile)
		if err != nil || strings.TrimSpace(string(given)) != strings.TrimSpace(literal) {
			return s.otherKey()
		}
		keyFile = filepath.Join(s.folder, "key")
		if err := os.WriteFile(keyFile, []byte(literal), 0o600); err != nil {
			return 0, err
		}
	} else if !filepath.IsAbs(keyFile) || keyFile != s.expanded(key) {
		return s.otherKey()
	}
	file, err := s.open(stub.Open, name)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	object, err := s.object(file)
	copied := filepath.Join(s.folder, "object")
	if err == nil {
		err = os.WriteFile(copied, object, 0o600)
	}
	if err != nil {
		return 0, err
	}
	out, err := s.open(stub.Create, name+".sig")
	if err != nil {
		return 0, err
	}
	defer out.Close()
	args := []string{"-Y", "sign", "-n", "git", "-f", keyFile}
	if usesAgent {
		args = append(args, "-U")
	}
	if code, err := s.run(nil, append(args, copied)...); code != 0 || err != nil {
		return code, err
	}
	signature, err := os.ReadFile(copied + ".sig")
	if err == nil {
		_, err = out.Write(signature)
	}
	return 0, err
}

// serveKeyCommand answers for the user's gpg.ssh.defaultKeyCommand.
func serveKeyCommand(s signing) (int, error) {
	key, err := s.defaultKey()
	if err == nil {
		_, err = fmt.Fprintln(s.streams[1], key)
	}
	return 0, err
}

func (s signing) defaultKey() (string, error) {
	printed, err := s.command("/bin/sh", "-c", s.personal.Get(git.KeyCommandKey)).Output()
	if key, _, _ := strings.Cut(string(printed), "\n"); err == nil && git.LiteralKey(key) != "" {
		return key, nil
	}
	return "", errors.Join(fmt.Errorf("%s gave no key", git.KeyCommandKey), err)
}

// object reads what is to be signed, and logs whether it will be.
func (s signing) object(from io.Reader) ([]byte, error) {
	content, err := readAtMost(from)
	first, _, _ := bytes.Cut(content, []byte("\n"))
	g, request := s.call.session.governor, s.call.request
	if request.Tool = "sign"; err != nil || !git.IsSignable(content) {
		return nil, g.LogFailure(request, cmp.Or(err, errors.New("the user's key signs only a git commit or tag")))
	}
	request.Input = analysis.Input{Command: text.Printable(string(first))}
	_, err = g.Enforce(request)
	return content, err
}

func readAtMost(from io.Reader) ([]byte, error) {
	content, err := io.ReadAll(io.LimitReader(from, largestSigned+1))
	if len(content) > largestSigned {
		return nil, fmt.Errorf("it was given more than %d MB", largestSigned>>20)
	}
	return content, err
}

// read returns the content of a file of the stub's.
func (s signing) read(name string) ([]byte, error) {
	file, err := s.open(stub.Open, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readAtMost(file)
}

// copied returns the name of a copy of the stub's signature.
func (s signing) copied(name string) (string, error) {
	content, err := s.read(name)
	if name = filepath.Join(s.folder, "signature"); err != nil {
		return "", err
	}
	return name, os.WriteFile(name, content, 0o600)
}

func (s signing) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Dir, command.Env = s.folder, withVariables(s.env, "PWD", "PATH="+reachOf(s.policy).safePath(s.getenv("PATH")))
	return command
}

// run runs the user's signer.
func (s signing) run(stdin io.Reader, args ...string) (int, error) {
	program, err := s.program(s.format)
	if err != nil {
		return 0, err
	}
	command := s.command(program, args...)
	command.Stdin, command.Stdout, command.Stderr = stdin, s.streams[1], s.streams[2]
	return s.runOutside(command)
}

func exists(name string) bool {
	_, err := os.Stat(name)
	return err == nil
}
