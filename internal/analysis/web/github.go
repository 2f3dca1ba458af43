package web

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/vektah/gqlparser/v2/ast"

	"example.com/remit/internal/policy"
)

// placer finds the repositories that operations on GitHub's schema concern.
type placer struct {
	repoOfNode func(id string) string
	document   *ast.QueryDocument
	variables  map[string]any

	repos map[policy.Request]bool
	// ids are the places in the response of the ids of a repository's own objects.
	ids []idPlace
	// exits are the places of the fields that lead out of it. An alias can give one the place of a field that does not.
	exits   [][]string
	changes bool
	// isLost is set if a field could lead anywhere.
	isLost bool
	// steps counts the selections seen. Fragments can repeat them without end.
	steps int
}

type idPlace struct {
	path []string
	repo string
}

func (p *placer) placeAll(document *ast.QueryDocument, variables map[string]any) {
	p.document, p.variables = document, variables
	for _, operation := range document.Operations {
		p.changes = p.changes || operation.Operation != ast.Query
		p.eachField(operation.SelectionSet, func(field *ast.Field) { p.placeRoot(operation.Operation, field) })
	}
}

func (p *placer) eachField(selections ast.SelectionSet, visit func(*ast.Field)) {
	for _, selection := range selections {
		if p.steps++; p.steps > mostTokens {
			p.isLost = true
			return
		}
		switch selection := selection.(type) {
		case *ast.Field:
			visit(selection)
		case *ast.InlineFragment:
			p.eachField(selection.SelectionSet, visit)
		case *ast.FragmentSpread:
			for _, fragment := range p.document.Fragments {
				if fragment.Name == selection.Name {
					p.eachField(fragment.SelectionSet, visit)
				}
			}
		}
	}
}

func (p *placer) placeRoot(operation ast.Operation, field *ast.Field) {
	var request policy.Request
	switch isQuery := operation == ast.Query; {
	case isQuery && strings.HasPrefix(field.Name, "__"):
		p.repos[policy.Request{Repo: policy.NoRepo}] = true
		return
	case isQuery && (field.Name == "viewer" || field.Name == "rateLimit"):
		p.repos[policy.Request{Repo: policy.NoRepo}] = true
		p.checkOutside(field)
		return
	case isQuery && field.Name == "repository":
		request.Repo = repoNamed([]string{p.text(field, "owner"), p.text(field, "name")})
	case isQuery && field.Name == "node":
		request.Repo = p.repoOf(p.text(field, "id"))
	case isQuery && field.Name == "search":
		request.Repo = repoSearched(p.text(field, "query"))
	case operation == ast.Mutation:
		if request.Repo = p.repoChanged(field); !slices.Contains(mutationsThatLeaveRefs, field.Name) {
			request.Branch = policy.AnyBranch
		}
	}
	p.repos[request], p.isLost = true, p.isLost || request.Repo == ""
	p.checkWithin(field, nil, request.Repo)
}

// argument returns the value of a field's argument. If there are several of the name, it returns nil.
func (p *placer) argument(field *ast.Field, name string) (value any) {
	named := slices.DeleteFunc(slices.Clone(field.Arguments), func(argument *ast.Argument) bool { return argument.Name != name })
	if len(named) == 1 {
		value, _ = named[0].Value.Value(p.variables)
	}
	return value
}

func (p *placer) text(field *ast.Field, name string) string {
	text, _ := p.argument(field, name).(string)
	return text
}

func (p *placer) repoOf(id string) string {
	if p.repoOfNode == nil {
		return ""
	}
	return p.repoOfNode(id)
}

// repoChanged returns the repository to which all of the objects that a mutation names belong, or "".
func (p *placer) repoChanged(field *ast.Field) (repo string) {
	input, _ := p.argument(field, "input").(map[string]any)
	for key, value := range input {
		if value == nil || key != "id" && !strings.HasSuffix(key, "Id") || key == "clientMutationId" || key == "milestoneId" {
			continue
		}
		id, _ := value.(string)
		if found := p.repoOf(id); found == "" || repo != "" && found != repo {
			return ""
		}
		repo = p.repoOf(id)
	}
	return repo
}

// repoSearched returns the one repository that a search is kept to, or "".
func repoSearched(query string) (repo string) {
	for term := range strings.FieldsSeq(strings.ToLower(query)) {
		qualifier, value, _ := strings.Cut(strings.TrimLeft(term, "("), ":")
		switch {
		case qualifier == "repo" && repo == "" && !strings.Contains(query, `"`):
			repo = RepoAt(value)
		case slices.Contains([]string{"repo", "org", "user", "owner", "or", "not"}, qualifier):
			return ""
		}
	}
	return repo
}

// checkWithin follows the fields below one that lies in a repository.
func (p *placer) checkWithin(parent *ast.Field, path []string, repo string) {
	path = append(slices.Clip(path), parent.Alias)
	p.eachField(parent.SelectionSet, func(field *ast.Field) {
		switch {
		case field.Name == "id":
			p.ids = append(p.ids, idPlace{append(slices.Clip(path), field.Alias), repo})
		case slices.Contains(fieldsWithin, field.Name):
			p.checkWithin(field, path, repo)
		case strings.Contains(strings.ToLower(field.Name), "repositories") || field.Name == "forks":
			p.isLost = true
		default:
			p.exits = append(p.exits, append(slices.Clip(path), field.Alias))
			p.checkOutside(field)
		}
	})
}

// checkOutside allows only the plain facts of what a field leads to, such as an author's login or a parent's name.
func (p *placer) checkOutside(parent *ast.Field) {
	p.eachField(parent.SelectionSet, func(field *ast.Field) {
		p.isLost = p.isLost || len(field.SelectionSet) > 0 && !slices.Contains(fieldsOutside, field.Name)
		p.checkOutside(field)
	})
}

func (p *placer) nodesIn(response []byte) map[string]string {
	var reply struct {
		Data any `json:"data"`
	}
	_ = json.Unmarshal(response, &reply) // What does not parse names nothing.
	nodes := map[string]string{}
	var collect func(value any, place idPlace)
	collect = func(value any, place idPlace) {
		switch value := value.(type) {
		case string:
			if len(place.path) == 0 {
				nodes[value] = place.repo
			}
		case []any:
			for _, item := range value {
				collect(item, place)
			}
		case map[string]any:
			if len(place.path) > 0 {
				collect(value[place.path[0]], idPlace{place.path[1:], place.repo})
			}
		}
	}
	for _, place := range p.ids {
		if !slices.ContainsFunc(p.exits, func(exit []string) bool { return slices.Equal(exit, place.path[:min(len(exit), len(place.path))]) }) {
			collect(reply.Data, place)
		}
	}
	return nodes
}

var (
	// fieldsWithin lead from a repository's objects to more of its own.
	fieldsWithin = []string{
		"nodes", "edges", "node", "pullRequest", "pullRequests", "issue", "issues", "issueOrPullRequest", "comments", "comment", "commentEdge",
		"reviews", "latestReviews", "reviewThreads", "reviewRequests", "reactionGroups", "commits", "commit", "files", "labels", "label", "milestone", "milestones",
		"statusCheckRollup", "contexts", "checkSuite", "workflowRun", "workflow", "ref", "refs", "baseRef", "defaultBranchRef", "target", "history",
		"object", "entries", "release", "releases", "latestRelease", "releaseAssets", "branchProtectionRule", "autoMergeRequest", "compare",
	}
	// fieldsOutside only page through a list, or name an owner.
	fieldsOutside = []string{"nodes", "edges", "node", "pageInfo", "owner", "user", "organization", "defaultBranchRef", "project", "column", "fieldValueByName"}

	mutationsThatLeaveRefs = []string{
		"createPullRequest", "updatePullRequest", "closePullRequest", "reopenPullRequest", "markPullRequestReadyForReview", "convertPullRequestToDraft",
		"requestReviews", "addPullRequestReview", "submitPullRequestReview", "addPullRequestReviewThreadReply", "resolveReviewThread", "unresolveReviewThread",
		"createIssue", "updateIssue", "closeIssue", "reopenIssue", "addComment", "updateIssueComment", "addReaction",
		"addLabelsToLabelable", "removeLabelsFromLabelable", "addAssigneesToAssignable", "removeAssigneesFromAssignable", "replaceActorsForAssignable",
	}
)
