package thread

import (
	"testing"

	"golang.org/x/sys/unix"
)

func TestADisposableThreadIsNeverTheMainOneNorUsedAgain(t *testing.T) {
	used := map[int]bool{unix.Getpid(): true}
	for range 200 {
		var thread int
		Disposable(func() { thread = unix.Gettid() })
		if thread == 0 || used[thread] {
			t.Fatalf("the work ran on thread %d of process %d", thread, unix.Getpid())
		}
		used[thread] = true
	}
}
