package audit

import (
	"encoding/hex"
	"strings"
	"testing"
	"time"
)

func FuzzHead(f *testing.F) {
	f.Add(" 007:" + strings.Repeat("aB", 32) + "\r\n")
	f.Add("1:00")
	f.Fuzz(func(t *testing.T, text string) {
		head, err := ParseHead(text)
		if err != nil {
			return
		}
		if again, err := ParseHead(head.String()); err != nil || again != head {
			t.Errorf("%q is %s, which is read back as %s, %v", text, head, again, err)
		}
	})
}

func FuzzNoTextStandsInForTheChain(f *testing.F) {
	f.Add(uint32(7), `","prev":"`+strings.Repeat("0", 64)+`"}`+"\n"+`{"seq":1,"time":"2001-01-01T00:00:00Z"`)
	f.Fuzz(func(t *testing.T, before uint32, text string) {
		chainFields([]byte(text))
		lineTime([]byte(text))

		head, now := Head{Seq: uint64(before), Hash: [32]byte{1}}, time.Unix(int64(before), 0).UTC()
		entry := &Entry{Agent: text, Change: text}
		body, err := encodeBody(*entry)
		must(t, err)
		written, _ := appendLine(nil, head, entry, body, now)
		line, _, _ := strings.Cut(string(written), "\n")
		seq, prev, ok := chainFields([]byte(line))
		if at, _ := lineTime([]byte(line)); !ok || seq != head.Seq+1 || string(prev) != hex.EncodeToString(head.Hash[:]) || !at.Equal(now) {
			t.Errorf("read %d, %s and %v from %s", seq, prev, at, written)
		}
	})
}
