package store

import (
	"encoding/binary"
	"os"

	"golang.org/x/sys/unix"
)

// Stamp identifies one state of the database file, and costs microseconds to
// take. Whatever was read from the database holds for as long as its stamp
// does: SQLite counts every commit in the header, and any other write, damage
// included, moves the file's change time.
type Stamp [headerSize + 3*8]byte

// These are fixed by SQLite's file format and locking protocol.
const (
	headerSize         = 100
	writeVersionOffset = 18
	commitsOffset      = 24
	userVersionOffset  = 60
	rollbackJournal    = 1
	pendingLockOffset  = 0x40000000
	sharedLockOffset   = pendingLockOffset + 2
)

// Stamp returns the database's stamp. It fails whenever the stamp would prove
// nothing: the file is missing, being written, of another version or not a
// database. The caller must then ask SQLite, which waits or names the fault.
func (s *Store) Stamp() (stamp Stamp, ok bool) {
	// SQLite's locks belong to its own descriptor, so closing this one leaves them alone.
	file, err := unix.Open(s.path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return Stamp{}, false
	}
	defer unix.Close(file)

	lock := unix.Flock_t{Type: unix.F_RDLCK, Start: sharedLockOffset, Len: 1}
	if unix.FcntlFlock(uintptr(file), unix.F_GETLK, &lock) != nil || lock.Type != unix.F_UNLCK {
		return Stamp{}, false
	}
	var info unix.Stat_t
	if n, _ := unix.Pread(file, stamp[:headerSize], 0); n != headerSize || unix.Fstat(file, &info) != nil {
		return Stamp{}, false
	}
	for i, field := range []uint64{info.Ino, uint64(info.Size), uint64(info.Ctim.Nano())} {
		binary.LittleEndian.PutUint64(stamp[headerSize+8*i:], field)
	}
	return stamp, stamp[writeVersionOffset] == rollbackJournal &&
		binary.BigEndian.Uint32(stamp[userVersionOffset:]) == uint32(schemaVersion)
}

// commits returns the count in the database's header. A transaction adds one to it as it commits.
func (s *Store) commits() (uint32, error) {
	file, err := os.Open(s.path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	var count [4]byte
	_, err = file.ReadAt(count[:], commitsOffset)
	return binary.BigEndian.Uint32(count[:]), err
}

// stampedRecord reads an agent's record with the stamp under which it holds.
// The stamp is nil if there is none to be had.
func (s *Store) stampedRecord(agent string) (record *Record, stamp *Stamp, err error) {
	err = s.View(func(tx *Tx) error {
		if record, err = tx.Record(Agent(agent)); err != nil {
			return err
		}
		// The transaction's read lock keeps writers out until the stamp is taken.
		if current, ok := s.Stamp(); ok && s.opened != nil {
			stamp = &current
		}
		return nil
	})
	return record, stamp, err
}
