//go:build linux && !amd64

package broker

func olderSystemCalls() []systemCall { return nil }
