package preset

import (
	"fmt"
	"testing"
)

func TestAForgeIsNoRegistryToLendALoginTo(t *testing.T) {
	f := Facts{Origin: origin{Host: "git.test"}}
	for _, url := range []string{
		"https://packages.test/simple", "https://packages.test/", "direct", "off", "https://github.com", "https://api.github.com", "https://git.test/npm",
		"https://lab.test", "https://lab.test/api/v4/packages/npm/", "https://lab.test", "https://tea.test/api/packages/acme/npm/",
	} {
		f.addRegistry(url)
	}
	if got := fmt.Sprint(f.Registries, f.Forges); got != "[packages.test] [github.com api.github.com git.test lab.test tea.test]" {
		t.Errorf("the registries and the forges are %s", got)
	}
}
