package settings

// Obstacle is a reason why a client may not run an installed hook.
type Obstacle struct {
	Problem, Fix string
	// Certain is unset if the client has another way past it that Remit cannot see.
	Certain bool
	// PinIn is the local settings file in which Remit's own values would override it, if there is one.
	PinIn string
}

// DisabledBy returns the obstacle of a setting that switches the hook off.
func DisabledBy(setting, path string) Obstacle {
	return Obstacle{Problem: "the hook is disabled by " + setting + " in " + path, Fix: "remove that setting", Certain: true}
}

// IsOff reports whether a setting is present and false.
func IsOff(setting *bool) bool { return setting != nil && !*setting }
