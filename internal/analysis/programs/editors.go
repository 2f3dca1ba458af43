package programs

import (
	"strings"

	"example.com/remit/internal/analysis/effects"
)

var editorPrograms = []Program{
	{Names: "sed gsed", Options: `-n,--quiet,--silent -E,-r,--regexp-extended -s,--separate -u,--unbuffered -z,--null-data --posix --debug --sandbox
		--follow-symlinks -l,--line-length= -e,--expression= -f,--file=read -i,-I,--in-place=?`, then: sed},
	{Names: "awk gawk mawk nawk", Options: `-F,--field-separator= -v,--assign= -f,--file=read -e,--source= -i,--include= +bcP --posix --traditional
		--re-interval --csv --sandbox`, traits: ordered | interpreter, then: awk},
}

// scriptFrom returns the program text of sed or awk, and leaves the files as operands.
func (r *run) scriptFrom() word {
	var script word
	var pieces strings.Builder
	for _, g := range r.options {
		switch {
		case g.is("-e"):
			pieces.WriteString(g.value.Text)
		case g.is("-f") && (g.value.Text == "-" || g.value.Text == "/dev/stdin"):
			pieces.WriteString(r.Stdin.Text)
		case g.is("-f"):
			pieces.WriteString(r.content(g.value))
		default:
			continue
		}
		pieces.WriteByte('\n')
		script = word{Text: pieces.String(), Source: g.value.Source}
	}
	if !r.has("-e", "-f") && len(r.operands) > 0 {
		script, r.operands = r.operands[0], r.operands[1:]
	}
	return script
}

// readings returns a script with its unknown numbers there, and with them missing, which may join two words.
func readings(script word) []word {
	const n = effects.Number
	if !strings.Contains(script.Text, n) {
		return []word{script}
	}
	// A range of lines that lacks an end is only an error.
	missing := strings.NewReplacer(n+",", "0,", ","+n, ",0", "+"+n, "+0", n, "")
	return []word{script.With(strings.ReplaceAll(script.Text, n, "0")), script.With(missing.Replace(script.Text))}
}

// from returns the text from the first of the characters on, or "" if it has none.
func from(text, characters string) string {
	if i := strings.IndexAny(text, characters); i >= 0 {
		return text[i:]
	}
	return ""
}

// bracketLength returns the length of the bracket expression that starts a text, or -1.
func bracketLength(text string) int {
	i := 1
	if strings.HasPrefix(text[i:], "^") {
		i++
	}
	if strings.HasPrefix(text[i:], "]") {
		i++
	}
	for ; i < len(text); i++ {
		if text[i] == ']' {
			return i + 1
		}
		if text[i] == '[' && i+1 < len(text) && strings.IndexByte(":.=", text[i+1]) >= 0 {
			end := strings.Index(text[i+2:], text[i+1:i+2]+"]")
			if end < 0 {
				return -1
			}
			i += end + 3
		}
	}
	return -1
}
