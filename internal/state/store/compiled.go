package store

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"hash/adler32"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"example.com/remit/internal/relindex"
)

// A compiled copy spares a short-lived process the cost of starting SQLite. It is
//
//	magic | stamp | agent | length of JSON | checksum of JSON | JSON of the record | its relations
//
// and is only a cache: a reader ignores it unless it bears the database's
// present stamp, so no crash can leave it more permissive than the database.
const compiledMagic = "remit compiled 5\n"

// compiledHeader names the agent, since on a file system that ignores case, dev and Dev share a file.
func compiledHeader(agent string, stamp Stamp) []byte {
	return slices.Concat([]byte(compiledMagic), stamp[:], []byte(url.QueryEscape(agent)+"\n"))
}

// CompiledRecord returns an agent's record from its compiled copy, first
// renewing a copy that is out of date. The record stays mapped into memory for
// the life of the process, so this is not for processes that serve many agents.
func (s *Store) CompiledRecord(agent string) (*Record, error) {
	path := filepath.Join(filepath.Dir(s.path), "compiled", url.QueryEscape(agent)+".bin")
	if stamp, ok := s.Stamp(); ok {
		if record, ok := decodeCompiled(mapFile(path), compiledHeader(agent, stamp)); ok && !record.HasLapsed() {
			return record, nil
		}
	}
	record, stamp, err := s.stampedRecord(agent)
	if err == nil && stamp != nil && record.Known {
		// Without a copy the next call is slower, and no less right.
		_ = writeCompiled(path, compiledHeader(agent, *stamp), record)
	}
	return record, err
}

// mapFile returns nil for a file that cannot be mapped.
func mapFile(path string) []byte {
	file, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer unix.Close(file)
	var info unix.Stat_t
	if unix.Fstat(file, &info) != nil {
		return nil
	}
	data, _ := unix.Mmap(file, 0, int(info.Size), unix.PROT_READ, unix.MAP_PRIVATE)
	return data
}

func decodeCompiled(data, header []byte) (*Record, bool) {
	data, isCurrent := bytes.CutPrefix(data, header)
	if !isCurrent || len(data) < 8 {
		return nil, false
	}
	length, checksum, data := binary.LittleEndian.Uint32(data), binary.LittleEndian.Uint32(data[4:]), data[8:]
	if uint64(length) > uint64(len(data)) || adler32.Checksum(data[:length]) != checksum {
		return nil, false
	}
	record := new(Record)
	return record, relindex.View(data[length:], &record.Held) == nil && decodeStrictly(data[:length], record) == nil
}

func writeCompiled(path string, header []byte, record *Record) error {
	description, err := json.Marshal(record)
	if err != nil {
		return err
	}
	data := binary.LittleEndian.AppendUint32(header, uint32(len(description)))
	data = binary.LittleEndian.AppendUint32(data, adler32.Checksum(description))
	data = relindex.Append(append(data, description...), &record.Held)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, data, 0o600, renameio.WithTempDir(filepath.Dir(path)))
}
