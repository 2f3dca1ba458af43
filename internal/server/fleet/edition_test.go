package fleet

import (
	"bytes"
	"testing"
	"time"
)

func FuzzEdition(f *testing.F) {
	f.Add([]byte("\ufeffagents: {}\r\n"), int64(time.Hour))
	f.Fuzz(func(t *testing.T, content []byte, maxStaleness int64) {
		// Whatever else is in the bucket must not crash a member.
		_, _ = decodeEdition(content)
		value, err := edition{Content: content, MaxStaleness: time.Duration(maxStaleness)}.encode()
		if err != nil {
			t.Fatal(err)
		}
		if got, err := decodeEdition(value); err != nil || !bytes.Equal(got.Content, content) || got.MaxStaleness != time.Duration(maxStaleness) {
			t.Errorf("read back %+v, %v", got, err)
		}
	})
}
