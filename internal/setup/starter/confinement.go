package starter

import (
	"slices"
	"strings"

	"example.com/remit/rawx"
)

// confinement is what a project must be granted to work in the sandbox. Its toolchains need no grant.
type confinement struct {
	// Workplaces are where code may run.
	Workplaces []string
	Registries []string
}

func confinementOf(l layout) *confinement {
	c := &confinement{Workplaces: append([]string{"./**"}, temporaryFolders()...)}
	if l.isGo() {
		if values := ask("go", "env", "GOPROXY", "GOSUMDB"); len(values) == 2 {
			sumDatabase, _, _ := strings.Cut(values[1], "+")
			c.addRegistries(strings.FieldsFunc(values[0]+",https://"+sumDatabase, func(r rune) bool { return r == ',' || r == '|' })...)
		}
	}
	if l.isNode() {
		c.addRegistries(ask("npm", "config", "get", "registry")...)
	}
	if l.isPython() {
		c.addRegistries(pythonIndexes()...)
	}
	if l.isRust() {
		c.addRegistries(cargoRegistries()...)
	}
	if l.isJava() {
		c.addRegistries(mavenRepositories()...)
	}
	return c
}

// addRegistries skips what is no URL with a domain, such as GOPROXY's "direct" and "off".
func (c *confinement) addRegistries(urls ...string) {
	for _, url := range urls {
		host, err := rawx.ParseURL(url)
		if err == nil && host.Kind == rawx.Host && host.Name != "off" && !slices.Contains(c.Registries, host.Name) {
			c.Registries = append(c.Registries, host.Name)
		}
	}
}
