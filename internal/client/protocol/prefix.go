package protocol

// Prefix is how a client starts shell commands through a program that the user names.
type Prefix struct {
	// Read makes sense of the one argument that the program is given.
	Read func(text string, getenv func(name string) string) Launch
	// IsCall is a test in sh that succeeds where the program was started for a shell call.
	IsCall string
	// Words returns the words of a text that starts a server, or nil if it is no plain command.
	Words func(text string) []string
	// CheckSize fails for a command that is too large to reach the program.
	CheckSize func(command string) error
	// Through returns the line by which the client would start a text through a prefix.
	Through func(prefix, text string) string
}

// Launch is a text that a client wants a shell to run.
type Launch struct {
	Text, Shell, Session string
	// IsConfigured is set for a hook, a status line or a server, which the client's settings name. All else counts as the agent's.
	IsConfigured bool
	// MayBeServer is set unless a configured text is known to start no MCP server.
	MayBeServer bool

	// Command is the call as the hook saw it, or all of Text if that is of no known form.
	Command string
	// Preamble, Body and DirFile are the parts of a text of the known form. It sets the shell up,
	// runs Command, and if that succeeds writes the working directory to a file.
	Preamble, Body, DirFile string
	// Path is the PATH that Command gets, if the preamble sets one.
	Path string
	// Readable are the files that the preamble and its functions need.
	Readable []string
}
