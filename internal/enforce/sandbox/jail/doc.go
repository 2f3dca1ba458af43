// Package jail is the sandbox's kernel layer, for Linux only.
//
// A [Jail] is a set of user, process, network and IPC namespaces whose first
// process, its init, is this same program started again, so its main must call
// [InitMain]. For each launch the init dedicates a thread: it gives that thread
// a mount namespace built from a plan, or shared with earlier launches, a Landlock domain and a seccomp filter,
// takes its capabilities away, and starts the program from it. Launches thus
// differ in what they can touch, yet share processes and a loopback network
// that leads nowhere.
package jail
