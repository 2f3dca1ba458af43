package codex

import "regexp"

// mayEscalate reports whether a script of Codex's exec tool could ask for a command to leave the sandbox. The hook is not
// told a nested call's arguments, so the answer is no only if each call spells them out, and the rest cannot make another.
func mayEscalate(script string) bool {
	const (
		key     = `"?(?:cmd|workdir|shell|login|tty|yield_time_ms|max_output_tokens)"?`
		value   = `(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|\w+)`
		call    = `\btools\.exec_command\(\s*\{(?:\s*` + key + `\s*:\s*` + value + `\s*,?)+\s*\}\s*\)`
		arrays  = `\bPromise\.all(?:Settled)?\(\s*\[|\b(?:const|let) \[[\w, ]*\]|\[\d+\]`
		comment = `^// @exec:[ -~]*\n`
		// Without text, computed names or reflection, a script has no way to name a tool.
		unsafe = `[^\w\s.,;:=<>(){}\]]|__|tools|exec_command|eval|Function|constructor|prototype|Object|Reflect|Proxy|import|global|this`
	)
	rest := regexp.MustCompile(comment+"|"+call+"|"+arrays).ReplaceAllString(script, " ")
	return regexp.MustCompile(unsafe).MatchString(rest)
}
