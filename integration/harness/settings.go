//go:build integration

package harness

// mergeSettings adds the defaults that a user's settings file lacks, and leaves one that has them all untouched.
func (w *World) mergeSettings(path, defaults string, decode func([]byte, any) error, encode func(any) ([]byte, error)) {
	w.t.Helper()
	present, wanted := map[string]any{}, map[string]any{}
	if content := w.Read(path); content != "" {
		w.must(decode([]byte(content), &present))
	}
	w.must(decode([]byte(defaults), &wanted))
	if addMissing(present, wanted) {
		merged, err := encode(present)
		w.must(err)
		w.Write(path, string(merged))
	}
}

func addMissing(present, wanted map[string]any) (added bool) {
	for name, value := range wanted {
		inner, isTable := present[name].(map[string]any)
		if innerWanted, ok := value.(map[string]any); ok && isTable {
			added = addMissing(inner, innerWanted) || added
		} else if _, has := present[name]; !has {
			present[name], added = value, true
		}
	}
	return added
}
