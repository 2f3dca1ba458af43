package launcher

// Plan returns the command line that the launcher would become.
func Plan(arguments []string, getenv func(string) string) ([]string, error) {
	s, err := plan(arguments, getenv)
	for _, file := range s.files {
		file.Close()
	}
	return s.argv, err
}
