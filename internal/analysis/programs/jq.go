package programs

import "strings"

func jq(r *run) {
	switch {
	case r.has("-f"):
		r.roles = "read..."
	case len(r.operands) > 0:
		// A module is a file that the filter names.
		if text := r.operands[0].Text; strings.Contains(text, `"`) && (hasDirective(text, "import") || hasDirective(text, "include")) {
			r.unknowablePath(r.operands[0], "the filter loads other files")
		}
		if g, ok := r.last("--args", "--jsonargs"); ok && g.index <= 1 {
			r.roles = handled
		}
	}
}

func yq(r *run) {
	if len(r.operands) > 0 && among("e eval ea eval-all", r.operands[0].Text) {
		r.operands = r.operands[1:]
	}
	r.roles = "read..."
	if r.has("-i") {
		r.roles = "edit..."
	}
	if r.has("-s") {
		r.unknowablePath(r.Word, "with -s one yq writes files that the expression names")
	}
	// The expression may be left out.
	if len(r.operands) > 0 && (!r.mayExist(r.operands[0]) || r.isFolder(r.operands[0])) {
		expression := r.operands[0]
		r.operands = r.operands[1:]
		has := func(text string) bool { return strings.Contains(expression.Text, text) }
		if !expression.Known() || has("load") && has("(") || has("eval") || has("system") || hasDirective(expression.Text, "import") {
			r.unknowablePath(expression, "the expression can load other files")
		}
	}
}

// hasDirective reports whether a keyword occurs in code with a string after it.
func hasDirective(code, keyword string) bool {
	for _, after := range strings.Split(code, keyword)[1:] {
		after = strings.TrimSpace(after)
		if strings.HasPrefix(after, `"`) && strings.Contains(after, ";") || strings.HasPrefix(after, "#") {
			return true
		}
	}
	return false
}
