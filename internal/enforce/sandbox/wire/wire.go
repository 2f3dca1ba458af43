// Package wire carries messages, with open files, between the sandbox's processes.
package wire

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"io"
	"net"
	"os"
	"syscall"
)

const (
	maxFiles = 8
	maxSize  = 64 << 20
)

// Conn is one end of a unix stream.
type Conn struct{ *net.UnixConn }

// Pair returns a Conn and, as a file to hand to another process, its other end.
func Pair() (Conn, *os.File, error) {
	// The lock keeps a concurrent fork from inheriting the pair before it is marked.
	syscall.ForkLock.RLock()
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(ends[0])
		syscall.CloseOnExec(ends[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return Conn{}, nil, os.NewSyscallError("socketpair", err)
	}
	conn, err := FromFile(os.NewFile(uintptr(ends[0]), "near end"))
	return conn, os.NewFile(uintptr(ends[1]), "far end"), err
}

// FromFile turns the file of a unix stream into a Conn, and closes the file.
func FromFile(file *os.File) (Conn, error) {
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return Conn{}, err
	}
	stream, ok := conn.(*net.UnixConn)
	if !ok {
		return Conn{}, errors.Join(errors.New("not a unix stream"), conn.Close())
	}
	return Conn{stream}, nil
}

// Send writes a message. The encoding is gob, which, unlike JSON, keeps arguments and paths that are not UTF-8.
func Send[Message any](conn Conn, message Message, files ...*os.File) error {
	var body bytes.Buffer
	if err := gob.NewEncoder(&body).Encode(message); err != nil {
		return err
	}
	_, _, err := conn.WriteMsgUnix(binary.BigEndian.AppendUint32(nil, uint32(body.Len())), rights(files), nil)
	if err == nil {
		_, err = conn.Write(body.Bytes())
	}
	return err
}

func rights(files []*os.File) []byte {
	if len(files) == 0 {
		return nil
	}
	descriptors := make([]int, len(files))
	for i, file := range files {
		descriptors[i] = int(file.Fd())
	}
	return syscall.UnixRights(descriptors...)
}

// Receive reads a message. The caller closes the files.
func Receive[Message any](conn Conn) (message Message, files []*os.File, err error) {
	header, control := make([]byte, 4), make([]byte, syscall.CmsgSpace(4*maxFiles))
	n, controlSize, _, _, err := conn.ReadMsgUnix(header, control)
	if err != nil {
		return message, nil, err
	}
	files = filesIn(control[:controlSize])
	if _, err = io.ReadFull(conn, header[n:]); err == nil {
		body := make([]byte, min(binary.BigEndian.Uint32(header), maxSize))
		if _, err = io.ReadFull(conn, body); err == nil {
			err = gob.NewDecoder(bytes.NewReader(body)).Decode(&message)
		}
	}
	if err != nil {
		CloseAll(files)
		return message, nil, err
	}
	return message, files, nil
}

func filesIn(control []byte) (files []*os.File) {
	parts, _ := syscall.ParseSocketControlMessage(control)
	for _, part := range parts {
		descriptors, _ := syscall.ParseUnixRights(&part)
		for _, descriptor := range descriptors {
			files = append(files, os.NewFile(uintptr(descriptor), "received"))
		}
	}
	return files
}

// CloseAll closes files that have served their turn.
func CloseAll(files []*os.File) {
	for _, file := range files {
		file.Close()
	}
}
