package sandbox

// loan is the login that one run of git or gh gets, until it exits.
type loan struct {
	// Program is "git" or "gh".
	Program string
	// Remotes are git's: the URLs that the command was given, after insteadOf, with those of submodules where it recurses.
	Remotes []string
	// Nesting are the work trees whose submodules the command sets up. Their URLs are known only as it goes.
	Nesting []string
}
