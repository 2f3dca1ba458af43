package secret

import (
	"strings"
	"unicode/utf16"
)

// fromUTF16 returns as UTF-8 a text that starts with UTF-16's byte order mark, as PowerShell writes it. It returns any other as it is.
func fromUTF16(content string) (_ string, wasUTF16 bool) {
	low := strings.Index(content[:min(2, len(content))], "\xff")
	if low < 0 || len(content) < 2 || content[1-low] != 0xfe {
		return content, false
	}
	units := make([]uint16, 0, len(content)/2)
	for at := 2; at+1 < len(content); at += 2 {
		units = append(units, uint16(content[at+low])|uint16(content[at+1-low])<<8)
	}
	return string(utf16.Decode(units)), true
}

// inUTF16 spells a credential of ASCII as both byte orders do, which differ only in the zero at one end.
func (c Credential) inUTF16() Credential {
	spread := func(text string) string { return strings.Join(strings.Split(text, ""), "\x00") }
	if c.Before != "" {
		c.Before = spread(c.Before) + "\x00"
	}
	return Credential{c.Before, spread(c.Value)}
}
