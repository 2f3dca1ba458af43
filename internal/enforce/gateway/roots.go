package gateway

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"example.com/remit/internal/analysis/mcptools"
	"example.com/remit/internal/fspath"
	"example.com/remit/internal/governor"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// narrowRoots keeps those of the client's roots that the agent may read. The filesystem
// server lets roots replace the folders that it was started with, so for it they must lie within those too.
func (s *session) narrowRoots(response *jsonrpc.Response) *jsonrpc.Response {
	var bounds []string
	if s.name == mcptools.Filesystem {
		var err error
		if bounds, err = s.startFolders(); err != nil {
			return failure(response.ID, jsonrpc.CodeInternalError, "Remit: %v", err)
		}
	}
	var first string
	response = edited(response, func(result object) {
		result["roots"] = encode(keep(result.list("roots"), func(root object) bool {
			need, _ := governor.NeedOnURL(rawx.Read, root.text("uri")).(policy.AccessNeed)
			isWithin := func(folder string) bool { return fspath.Within(folder, need.Resource.Name) }
			if need.Resource.Kind != rawx.Path || len(bounds) > 0 && !slices.ContainsFunc(bounds, isWithin) || !s.verdict([]policy.Need{need}).Passes() {
				return false
			}
			first = cmp.Or(first, need.Resource.Name)
			return true
		}))
	})
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.root = first
	return response
}

// baseOf returns the folder that a call's relative paths start from. The server is
// sent them absolute, so a wrong guess could name an unintended file, but never an unjudged one.
func (s *session) baseOf(ctx context.Context, call mcptools.Call) (string, error) {
	if s.name == mcptools.Filesystem && call.NeedsBase() {
		if folders, err := s.allowedFolders(ctx); err != nil || len(folders) > 0 {
			return cmp.Or(folders...), err
		}
	}
	if s.name == mcptools.Playwright {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		return cmp.Or(s.root, s.Dir), nil
	}
	return s.Dir, nil
}

func (s *session) allowedFolders(ctx context.Context) ([]string, error) {
	result, err := s.probe(ctx, "list_allowed_directories", object{})
	if err == nil && result.IsError {
		err = errors.New("the server does not say which folders it serves: " + result.text())
	}
	return slices.DeleteFunc(strings.Split(result.text(), "\n"), func(line string) bool { return !strings.HasPrefix(line, "/") }), err
}
