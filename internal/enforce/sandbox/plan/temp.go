package plan

const (
	// UsualTemp is where the private temporary folder appears, unless a grant shows the real one there.
	UsualTemp = "/tmp"
	// SpareTemp is where it appears otherwise.
	SpareTemp = "/dev/tmp"
)
