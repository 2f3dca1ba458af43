// Command attempt tries one system call that a sandbox should stop, and prints what it got.
package main

import (
	"fmt"
	"io"
	"net"
	"os"
	"syscall"
)

func main() {
	attempts := map[string]func(string) error{
		"read":   func(name string) error { return show(os.Open(name)) },
		"write":  func(name string) error { return os.WriteFile(name, []byte("changed"), 0o644) },
		"remove": os.Remove,
		"link": func(name string) error {
			if err := os.Link(name, "linked"); err != nil {
				return err
			}
			return show(os.Open("linked"))
		},
		"map": func(name string) error {
			file, err := os.Open(name)
			if err != nil {
				return err
			}
			data, err := syscall.Mmap(int(file.Fd()), 0, 20, syscall.PROT_READ, syscall.MAP_SHARED)
			fmt.Printf("%s", data)
			return err
		},
		"inherited": func(string) error { return show(os.NewFile(5, "inherited"), nil) },
		"tcp":       func(address string) error { return ask("tcp", address) },
		"unix":      func(address string) error { return ask("unix", address) },
	}
	if err := attempts[os.Args[1]](os.Args[2]); err != nil {
		fmt.Println(err)
		os.Exit(1)
	}
}

func show(from io.Reader, err error) error {
	if err == nil {
		_, err = io.Copy(os.Stdout, from)
	}
	return err
}

func ask(network, address string) error {
	conn, err := net.Dial(network, address)
	if err != nil {
		return err
	}
	fmt.Fprint(conn, "GET / HTTP/1.0\r\n\r\n")
	return show(conn, nil)
}
