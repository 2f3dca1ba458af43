// Package discovery lets the hook know which of its client's MCP servers are
// behind a gateway, so that a call is judged once. Settings would not do as
// evidence: a client may have started before they were written, or be given others.
package discovery

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// Gateway is a running gateway.
type Gateway struct {
	Agent string `json:"agent"`
	// Name is what the client calls the server, and Server what the policy does.
	Name   string `json:"name"`
	Server string `json:"server"`
}

func folder(home string) string { return filepath.Join(home, "gateways") }

// Announce says that this process is a gateway for its parent, until withdraw
// is called. The record counts only while it is locked, so a crash withdraws it too.
func Announce(home string, gateway Gateway) (withdraw func(), err error) {
	if err := os.MkdirAll(folder(home), 0o700); err != nil {
		return nil, err
	}
	for _, path := range records(home, "") {
		if _, isLive := read(path); !isLive {
			_ = os.Remove(path) // a dead record that stays is still ignored
		}
	}
	file, err := os.CreateTemp(folder(home), ".")
	if err != nil {
		return nil, err
	}
	path := filepath.Join(folder(home), strconv.Itoa(os.Getppid())+filepath.Base(file.Name()))
	withdraw = func() {
		_ = os.Remove(path)
		file.Close()
	}
	err = errors.Join(syscall.Flock(int(file.Fd()), syscall.LOCK_EX), json.NewEncoder(file).Encode(gateway), os.Rename(file.Name(), path))
	if err != nil {
		withdraw()
		return nil, fmt.Errorf("announcing the gateway to the hook: %w", err)
	}
	return withdraw, nil
}

// OfClient returns the gateways of the client that runs this process, directly or through a shell.
func OfClient(home string) (gateways []Gateway) {
	for _, client := range []int{os.Getppid(), parentOf(os.Getppid())} {
		for _, path := range records(home, strconv.Itoa(client)+".") {
			if gateway, isLive := read(path); isLive {
				gateways = append(gateways, gateway)
			}
		}
	}
	return gateways
}

// records leaves out those that are still being written.
func records(home, prefix string) (paths []string) {
	entries, _ := os.ReadDir(folder(home)) // with none, the hook judges for itself
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, prefix) && name[0] != '.' {
			paths = append(paths, filepath.Join(folder(home), name))
		}
	}
	return paths
}

func read(path string) (gateway Gateway, isLive bool) {
	file, err := os.Open(path)
	if err != nil {
		return Gateway{}, false
	}
	defer file.Close()
	content, err := io.ReadAll(file)
	if err != nil || json.Unmarshal(content, &gateway) != nil {
		return Gateway{}, false
	}
	return gateway, errors.Is(syscall.Flock(int(file.Fd()), syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}
