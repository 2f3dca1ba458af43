// Package thread runs work that changes its thread for good, as by dropping capabilities.
package thread

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// Disposable runs work on a thread that runs nothing afterwards, and waits for it. That is never
// the main thread, which cannot end, and whose namespaces and credentials /proc shows as the process's.
func Disposable(work func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		// A thread that is still locked ends with its goroutine.
		runtime.LockOSThread()
		if unix.Gettid() != unix.Getpid() {
			work()
			return
		}
		// While this goroutine holds the main thread, the next must get another.
		defer runtime.UnlockOSThread()
		Disposable(work)
	}()
	<-done
}
