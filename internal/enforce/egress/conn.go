package egress

import (
	"context"
	"fmt"
	"io"
	"net"
)

// Accept handles each connection on a goroutine of its own until ctx ends or the
// listener fails, and then closes it and every connection.
func Accept(ctx context.Context, listener net.Listener, handle func(context.Context, net.Conn)) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { listener.Close() })
	for {
		conn, err := listener.Accept()
		if err != nil {
			if ctx.Err() != nil {
				return nil
			}
			return fmt.Errorf("accepting a connection: %w", err)
		}
		go func() {
			defer closeWith(ctx, conn)()
			handle(ctx, conn)
		}()
	}
}

// closeWith closes a connection when ctx ends, or when the returned function is called.
func closeWith(ctx context.Context, conn net.Conn) (closeNow func()) {
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	return func() {
		stop()
		conn.Close()
	}
}

// Splice copies between two connections until both directions have ended, or either fails.
func Splice(a, b net.Conn) {
	pour := func(to, from net.Conn) {
		if _, err := io.Copy(to, from); err != nil || closeWrite(to) != nil {
			to.Close()
			from.Close()
		}
	}
	done := make(chan struct{})
	go func() {
		pour(a, b)
		close(done)
	}()
	pour(b, a)
	<-done
}

func closeWrite(conn net.Conn) error {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return conn.Close()
}
