package secret

import (
	"encoding/binary"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/rogpeppe/go-internal/txtar"
	"pgregory.net/rapid"
)

func revealsPort(key string) bool { return key == "PORT" || key == "SHOWN_TOKEN" }

// Each sample in the archive is followed by its stand-in, and by how a call that printed it would be masked.
func TestSecretFiles(t *testing.T) {
	name := filepath.Join("testdata", "files.txtar")
	archive, err := txtar.ParseFile(name)
	if err != nil {
		t.Fatal(err)
	}
	for i := 0; i < len(archive.Files); i += 3 {
		sample := archive.Files[i]
		for j, got := range []string{
			StandIn(sample.Name, string(sample.Data), revealsPort),
			NewMasker(InFile(sample.Name, string(sample.Data), revealsPort)).Mask(string(sample.Data)),
		} {
			if want := &archive.Files[i+1+j]; os.Getenv("UPDATE") != "" {
				want.Data = []byte(got)
			} else if got != string(want.Data) {
				t.Errorf("%s: got\n%s", want.Name, got)
			}
		}
	}
	if os.Getenv("UPDATE") != "" {
		t.Fatal("updated:", os.WriteFile(name, txtar.Format(archive), 0o644))
	}
}

func TestCredentialsInOtherOutput(t *testing.T) {
	const file = "\ufeffDB_PASSWORD=sunshine\r\nAPI_SECRET='p@ss/w0rd\"x$y'\r\nAPP_NAME=storefront\r\nPORT=54321\r\n"
	masker := NewMasker(InFile(".env", file, revealsPort))
	for text, want := range map[string]string{
		"the sunshine storefront on 54321": "the sunshine storefront on 54321",
		"+DB_PASSWORD=sunshine":            "+DB_PASSWORD=[masked]",
		`{"s":"p@ss/w0rd\"x$y"}`:           `{"s":"[masked]"}`,
		`declare -x S="p@ss/w0rd\"x\$y"`:   `declare -x S="[masked]"`,
		"?s=p%40ss%2Fw0rd%22x%24y":         "?s=[masked]",
	} {
		if got := masker.Mask(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAFileInUTF16(t *testing.T) {
	const text = "\ufeffPORT=4817\r\nAPI_KEY=k9Xw2mQ7vB4n\r\nDB_PASSWORD=sunshine\r\n"
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		file, _ := binary.Append(nil, order, utf16.Encode([]rune(text)))
		masker := NewMasker(InFile(".env", string(file), revealsPort))
		for _, printed := range []string{text, string(file)} {
			if got := strings.ReplaceAll(masker.Mask(printed), "\x00", ""); !strings.HasSuffix(got, "PORT=4817\r\nAPI_KEY=[masked]\r\nDB_PASSWORD=[masked]\r\n") {
				t.Errorf("%v: got %q", order, got)
			}
		}
		if got := StandIn(".env", string(file), revealsPort); got != StandIn(".env", text, revealsPort) {
			t.Errorf("%v: the stand-in is %q", order, got)
		}
	}
}

func TestCredentialsInVariables(t *testing.T) {
	for variable, want := range map[string]string{
		"GITHUB_TOKEN=k9Xw2mQ7vB4n":                      "GITHUB_TOKEN=[masked]",
		"OP_SESSION_my_name=k9Xw2mQ7vB4n":                "OP_SESSION_my_name=[masked]",
		"HTTPS_PROXY=http://me:k9Xw2mQ7vB4n@proxy:3128":  "HTTPS_PROXY=http://me:[masked]@proxy:3128",
		"SSH_AUTH_SOCK=/tmp/ssh-k9Xw2mQ7vB4nZ5r8/agent1": "",
		"GOOGLE_APPLICATION_CREDENTIALS=/etc/app/a.json": "",
		"GIT_COMMIT=3f786850e387550fdab836ed7e6dc881de2": "",
		"MAX_TOKEN=100000":                               "",
	} {
		name, value, _ := strings.Cut(variable, "=")
		if got := NewMasker(InVariable(name, value)).Mask(variable); got != want && (want != "" || got != variable) {
			t.Errorf("got %s", got)
		}
	}
}

func TestAStandInHoldsNoValue(t *testing.T) {
	const secret = "Zq8k3Lw9Xv2Tn7Rb4Yc6"
	rapid.Check(t, func(t *rapid.T) {
		parts := rapid.SliceOf(rapid.SampledFrom([]string{
			secret, "KEY", "=", ": ", "\n", "\r\n", "  ", `"`, "'", `\`, "#", "- ", "|", "[", "]", "{", "}", ",", "export ", "<<EOF", "EOF",
			"-----BEGIN PRIVATE KEY-----", "-----END PRIVATE KEY-----", "https://", "@", "<", ">",
		})).Draw(t, "parts")
		content := strings.Join(parts, "")
		InFile(".env", content, revealsPort)
		if standIn := StandIn(".env", content, revealsPort); strings.Contains(standIn, secret) {
			t.Fatalf("%q", standIn)
		}
	})
}

func FuzzStandIn(f *testing.F) {
	f.Add(".env", "A='b'\n- c\n[d]\ne: |\n  f\n")
	f.Add("a.json", `{"a": [1.5, "b", {"c": null}], "": "d"}`)
	f.Add("settings.xml", "<a><!-- b --><c><![CDATA[d]]></c></a>")
	f.Fuzz(func(t *testing.T, name, content string) {
		NewMasker(InFile(name, content, revealsPort))
		RedactCode(RedactSettings(name, content))
		if standIn := StandIn(name, content, revealsPort); formatOf(name, content) == jsonText && !json.Valid([]byte(standIn)) {
			t.Errorf("%q is no JSON", standIn)
		}
	})
}

func TestAFileInLatin1IsText(t *testing.T) {
	const file = "# cl\xe9\nAPI_KEY=k9Xw2mQ7vB4n\nPORT=1\n"
	if got := StandIn(".env", file, revealsPort); got != "\nAPI_KEY=remit-stand-in\nPORT=1\n" {
		t.Errorf("got %q", got)
	}
	if got := NewMasker(InFile(".env", file, revealsPort)).Mask("k9Xw2mQ7vB4n"); got != Masked {
		t.Errorf("got %q", got)
	}
	if got := StandIn("a.p12", "a=\xe9\x01", revealsPort); got != "" {
		t.Errorf("got %q", got)
	}
}
