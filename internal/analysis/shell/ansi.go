package shell

import (
	"strconv"
	"strings"

	"example.com/remit/internal/analysis/effects"
)

// decodeANSI returns the value of $'text'.
func decodeANSI(text string) string {
	const letters, meanings = `abeEfnrtv\'"?`, "\a\b\x1b\x1b\f\n\r\t\v\\'\"?"
	var value strings.Builder
	for {
		before, escape, _ := strings.Cut(text, `\`)
		value.WriteString(before)
		if escape == "" {
			return value.String()
		}
		letter := escape[0]
		text = escape[1:]
		if i := strings.IndexByte(letters, letter); i >= 0 {
			value.WriteByte(meanings[i])
			continue
		}
		if strings.IndexByte("cxuU01234567", letter) < 0 {
			value.WriteString(`\` + escape[:1])
			continue
		}
		code, rest, ok := numericEscape(escape)
		text = rest
		switch {
		case !ok:
			return value.String() + effects.Anything
		case (letter == 'u' || letter == 'U') && code > 0:
			value.WriteRune(rune(code))
		case code&0xff == 0:
			return value.String() // NUL ends the string.
		default:
			value.WriteByte(byte(code & 0xff))
		}
	}
}

// numericEscape reads the xHH, uHHHH, UHHHHHHHH or octal digits that follow a backslash.
func numericEscape(escape string) (code int64, rest string, ok bool) {
	digits, base, limit, rest := "0123456789abcdefABCDEF", 16, 0, escape[1:]
	switch escape[0] {
	case 'x':
		limit = 2
	case 'u':
		limit = 4
	case 'U':
		limit = 8
	default:
		digits, base, limit, rest = "01234567", 8, 3, escape
	}
	number := rest[:min(limit, len(rest))]
	number = strings.TrimSuffix(number, strings.TrimLeft(number, digits))
	code, err := strconv.ParseInt(number, base, 32)
	return code, rest[len(number):], err == nil
}
