package git

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// mostPushLines bounds the refs and options of one push.
const mostPushLines = 10_000

// Push is what a client sends to git-receive-pack before its pack.
type Push struct {
	Updates []RefUpdate
	// Options are those of `git push -o`, which forges take for instructions.
	Options      []string
	capabilities []string
}

// RefUpdate moves a ref from one object to another. Old is "" for a new ref, and New for a deletion.
type RefUpdate struct{ Old, New, Ref string }

// Branch returns the name of the branch, or the full name of another ref.
func (u RefUpdate) Branch() string {
	if name, isBranch := strings.CutPrefix(u.Ref, "refs/heads/"); isBranch && !strings.HasPrefix(name, "refs/") {
		return name
	}
	return u.Ref
}

// ReadPush reads up to the pack, and no further. It refuses whatever it does not understand, since a server might.
func ReadPush(from io.Reader) (push Push, err error) {
	lines, err := readSection(from)
	if err != nil {
		return push, err
	}
	// In a signed push the updates lie between the certificate's header and its signature.
	isCertificate, isUpdates := false, true
	for _, line := range lines {
		line, capabilities, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\x00")
		push.capabilities = append(push.capabilities, strings.Fields(capabilities)...)
		switch update, isUpdate := parseUpdate(line); {
		case isUpdate:
			push.Updates = append(push.Updates, update)
		case strings.Contains(line, "\n"):
			return push, errors.New("a line of the push holds several")
		case line == "push-cert":
			isCertificate, isUpdates = true, false
		case isCertificate && line == "":
			isUpdates = len(push.Updates) == 0
		case isCertificate && strings.HasPrefix(line, "-----BEGIN "):
			isUpdates = false
		case isUpdates && !strings.HasPrefix(line, "shallow "):
			return push, fmt.Errorf("%.80q is no update of a ref", line)
		}
	}
	if slices.Contains(push.capabilities, "push-options") {
		push.Options, err = readSection(from)
	}
	return push, err
}

func parseUpdate(line string) (update RefUpdate, isValid bool) {
	words := strings.Split(line, " ")
	isID := func(id string) bool {
		return (len(id) == 40 || len(id) == 64) && strings.Trim(id, "0123456789abcdef") == ""
	}
	if len(words) != 3 || !isID(words[0]) || !isID(words[1]) || !strings.HasPrefix(words[2], "refs/") ||
		strings.Contains(words[2], "..") || strings.ContainsFunc(words[2], func(r rune) bool { return r < ' ' || r == '*' }) {
		return update, false
	}
	return RefUpdate{idOrNone(words[0]), idOrNone(words[1]), words[2]}, true
}

// readSection returns the packets before the next flush.
func readSection(from io.Reader) (lines []string, err error) {
	for len(lines) < mostPushLines {
		var length [4]byte
		if _, err := io.ReadFull(from, length[:]); err != nil {
			return nil, fmt.Errorf("the push is cut short: %w", err)
		}
		size, err := strconv.ParseUint(string(length[:]), 16, 16)
		if err != nil || size > 0 && size <= 4 {
			return nil, fmt.Errorf("%q is not the length of a packet", length)
		} else if size == 0 {
			return lines, nil
		}
		line := make([]byte, size-4)
		if _, err := io.ReadFull(from, line); err != nil {
			return nil, fmt.Errorf("the push is cut short: %w", err)
		}
		lines = append(lines, string(line))
	}
	return nil, fmt.Errorf("one push may change at most %d refs", mostPushLines)
}

// HasPack reports whether a pack follows.
func (p Push) HasPack() bool {
	return slices.ContainsFunc(p.Updates, func(update RefUpdate) bool { return update.New != "" })
}

// Rejection returns a server's answer that refuses each update for a reason of one line.
func (p Push) Rejection(reason string) string {
	packet := func(content string) string { return fmt.Sprintf("%04x%s", len(content)+4, content) }
	report := packet("unpack ok\n")
	for _, update := range p.Updates {
		report += packet(fmt.Sprintf("ng %.1000s %.1000s\n", update.Ref, reason))
	}
	if report += "0000"; !slices.Contains(p.capabilities, "side-band-64k") {
		return report
	}
	var band strings.Builder
	for chunk := range slices.Chunk([]byte(report), 1000) {
		band.WriteString(packet("\x01" + string(chunk)))
	}
	return band.String() + "0000"
}
