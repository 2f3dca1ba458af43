package web

import (
	"bytes"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// RepoAt returns the name of the repository that git reaches at the path of a URL, or "".
func RepoAt(path string) string {
	return repoNamed(segmentsOf(&url.URL{Path: "/" + strings.Trim(path, "/")}))
}

func repoNamed(segments []string) string {
	if slices.ContainsFunc(segments, func(segment string) bool { return segment == "" || strings.Contains(segment, "/") }) {
		return ""
	}
	if name := strings.TrimSuffix(strings.ToLower(strings.Join(segments, "/")), ".git"); name != policy.NoRepo {
		return name
	}
	return ""
}

// place finds the repository that a path concerns, and whether a change there could move a ref.
func place(segments []string, isRead bool) policy.Request {
	request := policy.Request{Route: routeOf(segments)}
	if repo, service := splitGitPath(segments); service != "" {
		request.Repo = repoNamed(repo)
		return request
	}
	// GitHub's API has a host of its own. That of GitHub Enterprise, Gitea and GitLab lies below /api/vN.
	if startsAPI(segments) {
		segments = segments[2:]
	}
	var rest []string
	switch {
	case len(segments) > 2 && segments[0] == "repos":
		request.Repo, rest = repoNamed(segments[1:3]), segments[3:]
	case len(segments) > 1 && segments[0] == "projects" && strings.Contains(segments[1], "/"):
		request.Repo, rest = RepoAt(segments[1]), segments[2:]
	case isRead && len(segments) == 1 && slices.Contains([]string{"", "user", "rate_limit", "meta", "version"}, segments[0]):
		request.Repo = policy.NoRepo
	}
	if !isRead && request.HasRepo() && !leavesRefs(rest) {
		request.Branch = policy.AnyBranch
	}
	return request
}

func startsAPI(segments []string) bool {
	return len(segments) > 2 && segments[0] == "api" && slices.Contains([]string{"v1", "v3", "v4"}, segments[1])
}

// isInRepoAPI reports whether a path lies below a repository's in a forge's API, wherever that is mounted.
// It can then end in the name of a file or branch, so its end says nothing of what a request does.
func isInRepoAPI(segments []string) bool {
	for i := range segments {
		if rest := segments[i:]; startsAPI(rest) && (rest[2] == "repos" || rest[2] == "projects") {
			// GitLab keeps a project's npm registry there.
			return rest[2] == "repos" || len(rest) < 7 || !slices.Equal(rest[4:7], []string{"packages", "npm", "-"})
		}
	}
	return false
}

// leavesRefs reports whether a change at a path below a repository's, in a forge's API, is known to move no ref.
func leavesRefs(path []string) bool {
	if len(path) == 0 {
		return false
	}
	switch path[0] {
	case "issues", "labels", "milestones", "comments", "statuses":
		return true
	case "pulls", "merge_requests":
		return len(path) < 3 || path[1] == "comments" || slices.Contains([]string{"comments", "reviews", "requested_reviewers", "notes", "discussions"}, path[2])
	default:
		return false
	}
}

// splitGitPath splits a path of git's HTTP protocol, or of Git LFS, into the repository and what is asked of it.
func splitGitPath(segments []string) (repo []string, service string) {
	if isInRepoAPI(segments) {
		return nil, ""
	}
	for i := 1; i < len(segments); i++ {
		if segments[i] != "info" && !strings.HasPrefix(segments[i], "git-") {
			continue
		}
		rest := strings.Join(segments[i:], "/")
		if rest == "info/refs" || rest == uploadPack || rest == receivePack || strings.HasPrefix(rest, "info/lfs/") {
			return segments[:i], rest
		}
	}
	return nil, ""
}

// IsGitRoute reports whether a route is one of git's protocol, or of Git LFS.
func IsGitRoute(route string) bool {
	_, service := splitGitPath(strings.Split(strings.TrimPrefix(route, "/"), "/"))
	return service != ""
}

const (
	uploadPack  = "git-upload-pack"
	receivePack = "git-receive-pack"
)

func (r Request) asGit(m *Meaning, service string, isPost bool) {
	m.IsGit = true
	isOfService := isPost && slices.Equal(r.Header["Content-Type"], []string{"application/x-" + service + "-request"})
	switch {
	case service == "info/refs" && m.Capability == rawx.Read && slices.Contains(r.URL.Query()["service"], receivePack):
		m.Capability = rawx.Write
	case service == receivePack && isPost:
		m.Capability, m.IsPush, m.Requests[0].Branch = rawx.Write, true, policy.AnyBranch
	case service == uploadPack && isOfService && isFetch(r.Body()):
		m.Capability = rawx.Read
	case service == "info/lfs/objects/batch" && isPost:
		var batch struct {
			Operation string `json:"operation"`
		}
		// Servers written in Go take a key in any case, so a second spelling must count as a duplicate.
		if m.Capability, m.IsLFSBatch = rawx.Write, true; json.Unmarshal(r.Body(), &batch, json.MatchCaseInsensitiveNames(true)) == nil && batch.Operation == "download" {
			m.Capability = rawx.Read
		}
	case strings.HasPrefix(service, "info/lfs/") && (isPost || r.Method == methodPut):
		m.Capability = rawx.Write
	case m.Capability != rawx.Read:
		m.Requests[0].Branch = policy.AnyBranch
	}
}

// isFetch reports whether a body holds nothing but the short lines in which git says what it wants and has.
func isFetch(body []byte) bool {
	const longestLine = 1 << 10
	for rest := body; len(rest) > 0; {
		size, err := strconv.ParseUint(string(rest[:min(4, len(rest))]), 16, 16)
		if size = max(size, 4); err != nil || size > longestLine || int(size) > len(rest) || bytes.ContainsRune(bytes.TrimSuffix(rest[4:size], []byte("\n")), '\n') {
			return false
		}
		rest = rest[size:]
	}
	return len(body) > 0
}
