package credentials

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/binary"
	"fmt"
	"hash/adler32"
	mathrand "math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/google/renameio/v2"

	"example.com/remit/internal/policy/secret"
)

const (
	// cacheVersion changes with the format of a file, and with what counts as a credential.
	cacheVersion = "3"
	// cacheLifetime is how long a file stays that nothing has changed.
	cacheLifetime = 30 * 24 * time.Hour
	seedSize      = 32
)

// cacheFile holds some lists of strings, as
//
//	seed | scrambled by the seed: checksum | for each list, its length and then each string with its own
//
// The scrambling is no secret. Like git's compression, it only keeps a search, or a backup's scanner, from finding a plain copy.
type cacheFile string

func newCacheFile(home, kind string, key []string) cacheFile {
	digest := sha256.Sum256([]byte(cacheVersion + "\x00" + strings.Join(key, "\x00")))
	return cacheFile(filepath.Join(home, "secrets", fmt.Sprintf("%s-%.12x", kind, digest)))
}

func scramble(data []byte) {
	stream := make([]byte, len(data)-seedSize)
	_, _ = mathrand.NewChaCha8([seedSize]byte(data)).Read(stream) // It never fails.
	subtle.XORBytes(data[seedSize:], data[seedSize:], stream)
}

func (f cacheFile) write(lists ...[]string) error {
	data := make([]byte, seedSize+adler32.Size)
	for _, list := range lists {
		data = binary.AppendUvarint(data, uint64(len(list)))
		for _, item := range list {
			data = append(binary.AppendUvarint(data, uint64(len(item))), item...)
		}
	}
	binary.LittleEndian.PutUint32(data[seedSize:], adler32.Checksum(data[seedSize+adler32.Size:]))
	rand.Read(data[:seedSize])
	scramble(data)
	folder := filepath.Dir(string(f))
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(string(f), data, 0o600, renameio.WithTempDir(folder))
}

// read returns so many lists, or nil if the file is missing or damaged.
func (f cacheFile) read(count int) [][]string {
	data, err := os.ReadFile(string(f))
	if err != nil || len(data) < seedSize+adler32.Size {
		return nil
	}
	scramble(data)
	checksum, data := binary.LittleEndian.Uint32(data[seedSize:]), data[seedSize+adler32.Size:]
	if checksum != adler32.Checksum(data) {
		return nil
	}
	length := func() int {
		n, size := binary.Uvarint(data)
		data = data[max(0, size):]
		return int(min(n, uint64(len(data))))
	}
	lists := make([][]string, count)
	for i := range lists {
		for range length() {
			size := length()
			lists[i], data = append(lists[i], string(data[:size])), data[size:]
		}
	}
	return lists
}

func asPairs(credentials []secret.Credential) (pairs []string) {
	for _, credential := range credentials {
		pairs = append(pairs, credential.Before, credential.Value)
	}
	return pairs
}

func fromPairs(pairs []string) (credentials []secret.Credential) {
	for i := 0; i+1 < len(pairs); i += 2 {
		credentials = append(credentials, secret.Credential{Before: pairs[i], Value: pairs[i+1]})
	}
	return credentials
}

func (f cacheFile) locked(work func() error) error {
	if err := os.MkdirAll(filepath.Dir(string(f)), 0o700); err != nil {
		return err
	}
	lock, err := os.OpenFile(string(f)+".lock", os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	return work()
}

// pruneOthers removes the files of projects and policies that are no longer in use.
func (f cacheFile) pruneOthers() {
	folder := filepath.Dir(string(f))
	for _, entry := range list(folder) {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > cacheLifetime {
			_ = os.Remove(filepath.Join(folder, entry.Name())) // The next walk tries again.
		}
	}
}
