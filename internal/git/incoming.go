package git

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
)

// largestListing bounds a commit or a tree.
const largestListing = 64 << 20

// Incoming holds the objects that a push brings, in a repository of its own. What the server has already
// is borrowed from the repositories at hand. An agent can write those, so each object's hash is checked.
type Incoming struct {
	// Commits are those in the pack.
	Commits []string

	folder  string
	reader  *exec.Cmd
	asked   io.WriteCloser
	answers *bufio.Reader
}

// Unpack reads the pack of a push in a new folder below another, with a git that no agent can replace.
func Unpack(ctx context.Context, program, parent string, push Push, pack io.Reader, atHand []Repo) (in *Incoming, err error) {
	in = new(Incoming)
	if in.folder, err = os.MkdirTemp(parent, "push"); err != nil {
		return nil, err
	}
	format := "sha1"
	if slices.Contains(push.capabilities, "object-format=sha256") {
		format = "sha256"
	}
	own := Objects{Program: program, Repo: Repo{GitDir: in.folder}}
	borrowing := func(arguments ...string) *exec.Cmd {
		var folders []string
		for _, repo := range atHand {
			folders = append(folders, strconv.Quote(repo.CommonDir+"/objects"))
		}
		command := own.command(ctx, "", arguments...)
		command.Stdin, command.Env = nil, append(command.Env, "GIT_ALTERNATE_OBJECT_DIRECTORIES="+strings.Join(folders, ":"))
		return command
	}
	var listing string
	if _, err = own.output(ctx, "", "init", "--bare", "--template=", "--object-format="+format); err == nil {
		index := borrowing("index-pack", "--stdin", "--fix-thin")
		index.Stdin = pack
		if printed, failure := index.CombinedOutput(); failure != nil {
			err = fmt.Errorf("git cannot read the pack: %.200s", bytes.TrimSpace(printed))
		}
	}
	if err == nil {
		listing, err = own.output(ctx, "", "cat-file", "--batch-all-objects", "--unordered", "--batch-check=%(objecttype) %(objectname)")
	}
	for line := range strings.Lines(listing) {
		if id, isCommit := strings.CutPrefix(strings.TrimSpace(line), "commit "); isCommit {
			in.Commits = append(in.Commits, id)
		}
	}
	if err == nil {
		err = in.start(borrowing("cat-file", "--batch=%(objecttype) %(objectsize)"))
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(in.folder))
	}
	return in, nil
}

func (in *Incoming) start(reader *exec.Cmd) error {
	asked, askErr := reader.StdinPipe()
	answers, answerErr := reader.StdoutPipe()
	if err := cmp.Or(askErr, answerErr); err != nil {
		return err
	}
	in.reader, in.asked, in.answers = reader, asked, bufio.NewReader(answers)
	return reader.Start()
}

// Close removes the repository.
func (in *Incoming) Close() error {
	_, _ = in.reader.Process.Kill(), in.reader.Wait()
	return os.RemoveAll(in.folder)
}

func (in *Incoming) read(kind, id string) ([]byte, error) {
	if _, err := fmt.Fprintln(in.asked, id); err != nil {
		return nil, err
	}
	header, err := in.answers.ReadString('\n')
	if err != nil {
		return nil, err
	}
	found, digits, _ := strings.Cut(strings.TrimSpace(header), " ")
	size, err := strconv.Atoi(digits)
	if err != nil {
		return nil, fmt.Errorf("the %s %s is in none of the project's repositories", kind, id)
	} else if size > largestListing {
		return nil, errors.Join(fmt.Errorf("the %s %s is too large", kind, id), in.asked.Close())
	}
	content := make([]byte, size+1)
	if _, err := io.ReadFull(in.answers, content); err != nil {
		return nil, err
	}
	sum := newHash(len(id) / 2)
	if fmt.Fprintf(sum, "%s %d\x00%s", kind, size, content[:size]); hex.EncodeToString(sum.Sum(nil)) != id {
		return nil, fmt.Errorf("the %s that is stored as %s is not the %s of that name", found, id, kind)
	}
	return content[:size], nil
}

func (in *Incoming) commit(id string) (tree string, parents []string, err error) {
	content, err := in.read("commit", id)
	// Git takes only the lines that directly follow the tree for parents.
	for line := range strings.Lines(string(content)) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		_, notHex := hex.DecodeString(value)
		switch isID := notHex == nil && len(value) == len(id); {
		case isID && key == "tree" && tree == "":
			tree = strings.ToLower(value)
		case isID && key == "parent" && tree != "":
			parents = append(parents, strings.ToLower(value))
		default:
			return tree, parents, err
		}
	}
	return tree, parents, err
}

// IsFastForward reports whether an update is shown to keep every commit that its ref had.
func (in *Incoming) IsFastForward(update RefUpdate) bool {
	seen := map[string]bool{update.New: true}
	for queue := []string{update.New}; len(queue) > 0 && !seen[update.Old]; queue = queue[1:] {
		_, parents, _ := in.commit(queue[0]) // What cannot be read shows nothing.
		for _, parent := range parents {
			if !seen[parent] {
				queue, seen[parent] = append(queue, parent), true
			}
		}
	}
	return seen[update.Old]
}

// Changes returns the files that a commit holds otherwise than each of its parents does. One that it removes has no id.
func (in *Incoming) Changes(id string) ([]Version, error) {
	tree, parents, err := in.commit(id)
	before := make([]string, len(parents))
	for i := 0; err == nil && i < len(parents); i++ {
		before[i], _, err = in.commit(parents[i])
	}
	if err != nil {
		return nil, err
	}
	return in.compare("", tree, before)
}

// At returns the id of a file in a commit, or "".
func (in *Incoming) At(commit, path string) string {
	id, _, _ := in.commit(commit)
	for name := range strings.SplitSeq(path, "/") {
		entries, _ := in.tree(id) // What cannot be read holds nothing.
		id = cmp.Or(entries[name+"/"], entries[name])
	}
	return id
}

func (in *Incoming) compare(folder, tree string, before []string) (changes []Version, err error) {
	entries, err := in.tree(tree)
	names, earlier := map[string]bool{}, make([]map[string]string, len(before))
	for i := 0; err == nil && i < len(before); i++ {
		earlier[i], err = in.tree(before[i])
	}
	if err != nil {
		return nil, err
	}
	for _, listing := range append(slices.Clip(earlier), entries) {
		for name := range listing {
			names[name] = true
		}
	}
	for name := range names {
		ids := make([]string, len(earlier))
		for i := range earlier {
			ids[i] = earlier[i][name]
		}
		switch {
		case slices.Contains(ids, entries[name]):
		case !strings.HasSuffix(name, "/"):
			changes = append(changes, Version{Path: folder + name, ID: entries[name]})
		default:
			below, err := in.compare(folder+name, entries[name], ids)
			if changes = append(changes, below...); err != nil {
				return nil, err
			}
		}
	}
	return changes, nil
}

// tree returns the id of each entry by its name, which ends in a slash for a folder. The id "" lists nothing.
func (in *Incoming) tree(id string) (map[string]string, error) {
	entries := map[string]string{}
	if id == "" {
		return entries, nil
	}
	content, err := in.read("tree", id)
	for len(content) > 0 {
		heading, rest, _ := bytes.Cut(content, []byte{0})
		mode, name, _ := strings.Cut(string(heading), " ")
		isName := name != "" && name != "." && name != ".." && !strings.Contains(name, "/")
		if bits, _ := strconv.ParseUint(mode, 8, 32); bits&0o170000 == 0o040000 {
			name += "/"
		}
		if !isName || entries[name] != "" || len(rest) < len(id)/2 {
			return nil, fmt.Errorf("the tree %s is malformed", id)
		}
		entries[name], content = hex.EncodeToString(rest[:len(id)/2]), rest[len(id)/2:]
	}
	return entries, err
}
