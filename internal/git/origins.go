package git

import (
	"bufio"
	"compress/zlib"
	"context"
	"crypto/sha1" //nolint:gosec // It is how git names its objects.
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"path"
	"strings"
)

func newHash(size int) hash.Hash {
	if size == sha256.Size {
		return sha256.New()
	}
	return sha1.New() //nolint:gosec // As above.
}

func hashSizeIn(own Config) int {
	if strings.EqualFold(own.Get("extensions.objectformat"), "sha256") {
		return sha256.Size
	}
	return sha1.Size
}

func hashBlob(size int, content []byte) []byte {
	sum := newHash(size)
	fmt.Fprintf(sum, "blob %d\x00%s", len(content), content)
	return sum.Sum(nil)
}

// BlobID returns the name that the repository gives to some content.
func (r Repo) BlobID(content []byte) string {
	own, _ := r.OwnConfig() // A wrong guess names no object.
	return hex.EncodeToString(hashBlob(hashSizeIn(own), content))
}

// LooseID returns the name of the object that git would keep in a file, or "".
func LooseID(file string) string {
	folder, rest := path.Split(file)
	if len(rest) != 2*sha1.Size-2 && len(rest) != 2*sha256.Size-2 || !strings.Contains(folder, "/objects/") || len(path.Base(folder)) != 2 {
		return ""
	}
	id := path.Base(folder) + rest
	if _, err := hex.DecodeString(id); err != nil {
		return ""
	}
	return id
}

// MayBeCommit is false of a loose object's file that starts as a blob or a tree does.
func MayBeCommit(file io.Reader) bool {
	kind := make([]byte, len("blob "))
	if content, err := zlib.NewReader(file); err == nil {
		_, _ = io.ReadFull(content, kind) // What cannot be read may be anything.
	}
	return string(kind) != "blob " && string(kind) != "tree "
}

// IsCommitted reports whether a picked commit gave a file that content. It goes through the history of some refs, such as "--all".
func (o Objects) IsCommitted(ctx context.Context, version Version, picks func(commit string) bool, refs ...string) (isFound bool) {
	if _, err := o.output(ctx, "", "cat-file", "-e", version.ID); err != nil {
		return false
	}
	arguments := append([]string{"log", "--format=%H", "--full-history", "-m", "--root", "--raw", "--no-abbrev", "--no-renames", "--no-show-signature"}, refs...)
	_ = o.stream(ctx, "", func(printed *bufio.Reader) error { // An error leaves it not found.
		for commit := ""; ; {
			line, err := printed.ReadString('\n')
			// Below each commit, a line has two modes, the old id and the new one.
			switch words := strings.Fields(line); {
			case err != nil:
				return err
			case len(words) == 1:
				commit = words[0]
			case len(words) > 4 && words[3] == version.ID && picks(commit):
				isFound = true
				return context.Canceled
			}
		}
	}, append(arguments, "--", ":(top,literal)"+version.Path)...)
	return isFound
}

// AllTips returns the arguments that name every commit which a checkout could reasonably reach.
func (r Repo) AllTips() []string {
	tips := []string{"--all", "--reflog"}
	if fetched, _, _ := strings.Cut(firstLine(r.GitDir+"/FETCH_HEAD"), "\t"); fetched != "" {
		tips = append(tips, "FETCH_HEAD")
	}
	return tips
}
