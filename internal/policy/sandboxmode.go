package policy

import "fmt"

// SandboxMode is the value of the `sandbox` key.
type SandboxMode uint8

// The modes, each stricter than the one before.
const (
	// NoSandbox is `false`.
	NoSandbox SandboxMode = iota
	// AutoSandbox is Remit's sandbox where it can run, and otherwise the client's own, if that holds.
	AutoSandbox
	// OwnSandbox is `true`: Remit's sandbox, or no call.
	OwnSandbox
)

// String returns the mode as a policy file spells it.
func (m SandboxMode) String() string { return [...]string{"false", "auto", "true"}[m] }

// MarshalJSON keeps true and false as booleans.
func (m SandboxMode) MarshalJSON() ([]byte, error) {
	if m == AutoSandbox {
		return []byte(`"auto"`), nil
	}
	return []byte(m.String()), nil
}

// UnmarshalJSON reads what MarshalJSON writes.
func (m *SandboxMode) UnmarshalJSON(data []byte) error {
	switch string(data) {
	case "false":
		*m = NoSandbox
	case `"auto"`:
		*m = AutoSandbox
	case "true":
		*m = OwnSandbox
	default:
		return fmt.Errorf("unknown sandbox mode %s", data)
	}
	return nil
}
