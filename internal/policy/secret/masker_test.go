package secret

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// naiveMask marks each byte of each occurrence, and replaces each run of marked bytes.
func naiveMask(text string, credentials []Credential) string {
	marked := make([]bool, len(text))
	for at := range len(text) {
		for _, c := range credentials {
			if strings.HasPrefix(text[at:], c.Value) {
				for i := range len(c.Value) {
					marked[at+i] = true
				}
			}
		}
	}
	var masked strings.Builder
	for i, isMarked := range marked {
		if !isMarked {
			masked.WriteByte(text[i])
		} else if i == 0 || !marked[i-1] {
			masked.WriteString(Masked)
		}
	}
	return masked.String()
}

func TestAStreamIsMaskedHoweverItIsSplit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.StringMatching(`[ab]{8,12}`), 1, 6).Draw(t, "values")
		var credentials []Credential
		for _, value := range values {
			credentials = append(credentials, Credential{Value: value})
		}
		text := strings.Join(rapid.SliceOf(rapid.OneOf(rapid.SampledFrom(values), rapid.StringMatching(`[ab ]{0,9}`))).Draw(t, "text"), "")
		var got strings.Builder
		w := Writer{Masker: NewMasker(credentials), Out: &got}
		for rest := text; rest != ""; {
			size := rapid.IntRange(1, len(rest)).Draw(t, "size")
			_, _ = w.Write([]byte(rest[:size]))
			rest = rest[size:]
		}
		if _ = w.Flush(); got.String() != naiveMask(text, credentials) {
			t.Fatalf("got %q, want %q", got.String(), naiveMask(text, credentials))
		}
	})
}

func TestOnlyThePossibleStartOfACredentialIsHeldBack(t *testing.T) {
	masker := NewMasker([]Credential{{Value: "s3cr3t-v4lue"}})
	var got strings.Builder
	w := Writer{Masker: masker, Out: &got}
	if _, _ = w.Write([]byte("ready\nkey s3c")); got.String() != "ready\nkey " {
		t.Errorf("got %q", got.String())
	}
	_ = w.Flush()
	next := Writer{Masker: masker, Out: &got}
	next.Resume(w.Unfinished())
	if _, _ = next.Write([]byte("r3t-v4lue\n")); got.String() != "ready\nkey s3c[masked]\n" {
		t.Errorf("after a flush, got %q", got.String())
	}
}

func TestALongCredentialIsMaskedWhole(t *testing.T) {
	var long strings.Builder
	for i := range 3 * longest {
		long.WriteByte("abcdefghijk"[i*i/7%11])
	}
	if got := NewMasker([]Credential{{Value: long.String() + "end"}}).Mask("<" + long.String() + "end>"); got != "<[masked]>" {
		t.Errorf("got %.60q", got)
	}
}
