// Package broker changes files for confined programs, on Linux.
//
// Those programs see every real file on a read-only mount. A seccomp filter hands the broker each system call that
// would change one. The broker finds the name that the call means, puts it to the policy, has the undo journal keep
// what is there, and makes the change itself, outside the sandbox, in the folder that it has judged.
//
// A caller may be hostile, and may rewrite an argument after the broker has read it. So the broker acts only on its
// own copy, and a call that it hands back to the kernel meets the read-only mounts, whatever it has come to mean.
package broker
