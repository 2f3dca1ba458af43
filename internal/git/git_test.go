package git

import (
	"bytes"
	"encoding/binary"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func configOf(t *testing.T, content string) Config {
	home := t.TempDir()
	if err := os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return Repo{}.Config(home, "")
}

const sampleConfig = "[Remote \"Up\"] # a comment\n\tURL = \"gh:a/b\" ; another\n[url \"https://github.com/\"]\n\tinsteadOf = gh:\n"

func TestConfigAsPeopleSaveIt(t *testing.T) {
	for _, content := range []string{sampleConfig, "\ufeff" + sampleConfig, strings.ReplaceAll(sampleConfig, "\n", "\r\n")} {
		config := configOf(t, content)
		if url, _ := config.Rewrite(config.Get("remote.Up.url"), "insteadof"); url != "https://github.com/a/b" {
			t.Errorf("%q: the remote is %q", content, url)
		}
	}
}

func FuzzNoSettingHidesALaterOne(f *testing.F) {
	f.Add(sampleConfig)
	f.Add("[a \"b]\nc = \"d\\")
	f.Fuzz(func(t *testing.T, content string) {
		if strings.Contains(strings.ToLower(content), "include") {
			return // It would read files outside the test's folder.
		}
		if got := configOf(t, content+"\n\n[last]\nkey = value\n").Get("last.key"); got != "value" {
			t.Errorf("got %q", got)
		}
	})
}

// index encodes names in version 2 of the format.
func index(names ...string) []byte {
	data := binary.BigEndian.AppendUint32([]byte("DIRC\x00\x00\x00\x02"), uint32(len(names)))
	for _, name := range names {
		record := append(make([]byte, statSize+20+2), name...)
		data = append(append(data, record...), make([]byte, 8-len(record)%8)...)
	}
	return append(data, make([]byte, 20)...)
}

func FuzzIndex(f *testing.F) {
	f.Add([]byte("a\x00src/b.go"))
	f.Add(index("a", "src/b.go"))
	f.Add(bytes.Replace(index("a", "b"), []byte{2}, []byte{4}, 1))
	f.Fuzz(func(t *testing.T, data []byte) {
		if names, err := parseIndex(data, 20); err == nil && len(names) != int(binary.BigEndian.Uint32(data[8:])) {
			t.Errorf("%d names, which the header does not promise", len(names))
		}
		want := strings.Split(string(data), "\x00")
		if got, err := parseIndex(index(want...), 20); err != nil || !slices.Equal(namesOf(got), want) {
			t.Errorf("got %q (%v), want %q", namesOf(got), err, want)
		}
	})
}

func TestInertSettings(t *testing.T) {
	for key, want := range map[string]bool{
		"branch.main.remote": true, "pull.rebase": true, "user.name": true,
		"branch.main.mergeoptions": false, "pull.twohead": false, "core.fsmonitor": false, "remote.origin.uploadpack": false,
	} {
		if IsInert(key) != want {
			t.Errorf("%s: inert is %v", key, !want)
		}
	}
}

func FuzzNoValueHidesTheOriginOfALaterSetting(f *testing.F) {
	f.Add("one\nfile:/etc/gitconfig\ncore.editor\ntwo")
	f.Fuzz(func(t *testing.T, value string) {
		if strings.Contains(value, "\x00") {
			return // Git's values end there.
		}
		got := maps.Collect(ListedSettings("file:a\x00user.name\n" + value + "\x00file:b\x00core.pager\nevil\x00"))
		want := map[string]Setting{"file:a": {Key: "user.name", Value: value}, "file:b": {Key: "core.pager", Value: "evil"}}
		if !maps.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
