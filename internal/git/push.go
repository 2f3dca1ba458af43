package git

import (
	"cmp"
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
	for i, line := range lines {
		line, capabilities, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\x00")
		push.capabilities = append(push.capabilities, strings.Fields(capabilities)...)
		if line == "push-cert" {
			err = cmp.Or(err, push.addCertified(lines[i+1:]))
			break
		}
		if !strings.HasPrefix(line, "shallow ") {
			err = cmp.Or(err, push.add(line))
		}
	}
	// A server takes a capability with a value for the one without.
	if err == nil && slices.ContainsFunc(push.capabilities, func(name string) bool { return strings.HasPrefix(name, "push-options") }) {
		push.Options, err = readSection(from)
	}
	return push, err
}

func (p *Push) add(line string) error {
	update, isUpdate := parseUpdate(line)
	if !isUpdate {
		return fmt.Errorf("%.80q is no update of a ref", line)
	}
	p.Updates = append(p.Updates, update)
	return nil
}

// addCertified takes the updates of a signed push, which lie between its certificate's header and signature.
func (p *Push) addCertified(packets []string) error {
	// A server joins the packets before it reads them.
	isOneLine := func(packet string) bool {
		return strings.IndexAny(packet, "\n\x00") == len(packet)-1 && strings.HasSuffix(packet, "\n")
	}
	isSignature := func(packet string) bool { return strings.HasPrefix(packet, "-----BEGIN ") }
	blank, signature := slices.Index(packets, "\n"), slices.IndexFunc(packets, isSignature)
	if blank < 1 || signature < blank || slices.Index(packets, "push-cert-end\n") != len(packets)-1 ||
		slices.ContainsFunc(packets, func(packet string) bool { return !isOneLine(packet) }) ||
		slices.ContainsFunc(packets[signature+1:], isSignature) {
		return errors.New("the certificate of the push is malformed")
	}
	for _, packet := range packets[blank+1 : signature] {
		if err := p.add(strings.TrimSuffix(packet, "\n")); err != nil {
			return err
		}
	}
	return nil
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
	packets := []string{packet("unpack ok\n")}
	for _, update := range p.Updates {
		packets = append(packets, packet(fmt.Sprintf("ng %.1000s %.1000s\n", update.Ref, reason)))
	}
	report := strings.Join(packets, "") + "0000"
	if !slices.Contains(p.capabilities, "side-band-64k") {
		return report
	}
	var band strings.Builder
	for chunk := range slices.Chunk([]byte(report), 1000) {
		band.WriteString(packet("\x01" + string(chunk)))
	}
	return band.String() + "0000"
}
