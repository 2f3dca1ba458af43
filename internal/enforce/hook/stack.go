package hook

// growStack, given 0, enlarges a new goroutine's stack while it is nearly empty. Left to double
// as the calls get deeper, it is copied several times, which is a tenth of the hook's instructions.
// The runtime makes room for the frame on entry, so its memory need not be touched.
//
//go:noinline
func growStack(index int) byte { //nolint:unparam // the result keeps the compiler from dropping the frame
	if index == 0 {
		return 0
	}
	var frame [24 << 10]byte
	frame[index] = 1
	return frame[index/2]
}
