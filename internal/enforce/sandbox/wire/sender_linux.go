package wire

import (
	"context"
	"errors"
	"net"
	"os"
	"syscall"
)

// ListenForSenders listens at a unix socket on whose connections [ReceiveSender] works.
func ListenForSenders(address string) (*net.UnixListener, error) {
	config := net.ListenConfig{Control: func(_, _ string, socket syscall.RawConn) error { return passCredentials(socket, 1) }}
	listener, err := config.Listen(context.Background(), "unix", address)
	if err != nil {
		return nil, err
	}
	return listener.(*net.UnixListener), nil
}

func passCredentials(socket syscall.RawConn, isOn int) (err error) {
	controlErr := socket.Control(func(descriptor uintptr) {
		err = syscall.SetsockoptInt(int(descriptor), syscall.SOL_SOCKET, syscall.SO_PASSCRED, isOn)
	})
	return errors.Join(controlErr, err)
}

// ReceiveSender reads a connection's first byte, and returns the process of this user's that wrote it.
// The peer's credentials would not do: on some kernels the broker connects for a program.
func ReceiveSender(conn Conn) (pid int, err error) {
	control := make([]byte, syscall.CmsgSpace(syscall.SizeofUcred))
	_, size, _, _, err := conn.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return 0, err
	}
	parts, _ := syscall.ParseSocketControlMessage(control[:size])
	if len(parts) != 1 {
		return 0, errors.New("the kernel did not name the sender")
	}
	sender, err := syscall.ParseUnixCredentials(&parts[0])
	if err != nil || int(sender.Uid) != os.Getuid() {
		return 0, errors.Join(err, errors.New("the sender is not this user's"))
	}
	socket, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	return int(sender.Pid), passCredentials(socket, 0)
}

// DialOver connects to the process that calls [AcceptOver] at the other end of a socket.
func DialOver(channel int) (Conn, error) {
	conn, farEnd, err := Pair()
	if err != nil {
		return conn, err
	}
	defer farEnd.Close()
	if err := syscall.SetsockoptInt(int(farEnd.Fd()), syscall.SOL_SOCKET, syscall.SO_PASSCRED, 1); err != nil {
		return conn, err
	}
	return conn, syscall.Sendmsg(channel, []byte{0}, rights([]*os.File{farEnd}), nil, syscall.MSG_NOSIGNAL)
}

// AcceptOver returns the next connection that [DialOver] makes. It closes the channel when that has ended.
func AcceptOver(channel Conn) (net.Conn, error) {
	control := make([]byte, syscall.CmsgSpace(4))
	n, size, _, _, err := channel.ReadMsgUnix(make([]byte, 1), control)
	if err != nil || n == 0 {
		return nil, errors.Join(net.ErrClosed, channel.Close())
	}
	files := filesIn(control[:size])
	if len(files) != 1 {
		CloseAll(files)
		return nil, errors.New("no connection came")
	}
	conn, err := FromFile(files[0])
	return conn.UnixConn, err
}
