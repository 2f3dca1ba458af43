package git

// Staged asks git for the content that its index holds for a file, named from dir.
func Staged(dir, file string) (string, error) {
	return output(dir, "cat-file", "blob", ":./"+file)
}
