package governor

import (
	"example.com/remit/internal/analysis/web"
	"example.com/remit/internal/fspath"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// NeedOnPath returns the need for capabilities on the file that name, taken from dir, leads to.
func NeedOnPath(capabilities rawx.Capabilities, dir, name string) policy.Need {
	file, err := new(fspath.Resolver).Resolve(dir, name)
	if err != nil {
		return policy.Refuse(err)
	}
	return policy.Access(capabilities, file)
}

// NeedOnURL returns the need for capabilities on the host or file that a browser would reach at a URL.
func NeedOnURL(capabilities rawx.Capabilities, url string) policy.Need {
	resource, err := rawx.ParseURL(url)
	switch {
	case err != nil:
		return policy.Refuse(err)
	case resource.Kind == rawx.Path:
		return NeedOnPath(capabilities, "/", resource.Name)
	default:
		return web.At(capabilities, resource, url)
	}
}
