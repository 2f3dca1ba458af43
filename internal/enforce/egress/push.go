package egress

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"

	"example.com/remit/internal/git"
	"example.com/remit/internal/policy"
	"example.com/remit/rawx"
)

// PushReader knows the repositories from which a client pushes.
type PushReader interface {
	// Spool returns an empty file with no name.
	Spool() (*os.File, error)
	// Needs returns what a push needs besides write on each of its refs, and which of that a person has said yes to.
	// The need on the host says where it goes.
	Needs(ctx context.Context, to policy.AccessNeed, push git.Push, pack io.Reader) ([]policy.Need, policy.Approval)
}

// JudgedPush is a push that has been read to its end, and decided.
type JudgedPush struct {
	// Content is all that the client sent, if the push is permitted. It is to be closed.
	Content *os.File
	// Rejection is what to answer if it is not.
	Rejection string
}

// JudgePush reads what a client sends to git-receive-pack, and puts each update to the policy. If one is refused, all are.
func (p *Proxy) JudgePush(ctx context.Context, to policy.AccessNeed, url string, from io.Reader) (JudgedPush, error) {
	return p.judgeUpdates(ctx, new(client), to, url, from)
}

func (p *Proxy) judgeUpdates(ctx context.Context, c *client, to policy.AccessNeed, url string, from io.Reader) (judged JudgedPush, err error) {
	if p.Pushes == nil {
		return judged, Refusal("Remit takes no git push from a browser")
	}
	spool, err := p.Pushes.Spool()
	if err != nil {
		return judged, err
	}
	defer func() {
		if judged.Content == nil {
			spool.Close()
		}
	}()
	push, err := git.ReadPush(io.TeeReader(from, spool))
	if err != nil {
		return judged, badRequest{err}
	}
	packStart, _ := spool.Seek(0, io.SeekCurrent)
	packSize := int64(0)
	if push.HasPack() {
		if packSize, err = io.Copy(spool, from); err != nil {
			return judged, err
		}
	}
	question := Question{Tool: "push", URL: url}
	for _, update := range push.Updates {
		to.Request.Branch = update.Branch()
		question.Needs = append(question.Needs, to)
	}
	if len(push.Options) > 0 {
		instructed := to
		instructed.Capabilities, instructed.Request.Branch, instructed.Note = rawx.Action, policy.AnyBranch, "a forge takes a push's options for instructions"
		question.Needs = append(question.Needs, instructed)
	}
	// Git tries its login with a push of nothing before it sends a large one.
	if len(push.Updates) > 0 {
		further, approved := p.Pushes.Needs(ctx, to, push, bufio.NewReader(io.NewSectionReader(spool, packStart, packSize)))
		question.Needs, question.Approved = append(question.Needs, further...), approved
		if err := p.enforce(c, question); err != nil {
			reason, _, _ := strings.Cut(err.Error(), "\n")
			return JudgedPush{Rejection: push.Rejection("Remit: " + reason)}, nil
		}
	}
	if _, err := spool.Seek(0, io.SeekStart); err != nil {
		return judged, err
	}
	return JudgedPush{Content: spool}, nil
}

// judgePush returns the body of a permitted push. It answers a refused one as a server would, so that git shows why.
func (e *exchange) judgePush(w http.ResponseWriter, to policy.AccessNeed) (body io.ReadCloser, isAnswered bool, err error) {
	if e.request.Header.Get("Content-Encoding") != "" {
		return nil, false, badRequest{errors.New("a push cannot be judged if it is compressed")}
	}
	judged, err := e.judgeUpdates(e.request.Context(), e.client, to, e.shownURL(), e.request.Body)
	if err != nil || judged.Content != nil {
		return judged.Content, false, err
	}
	w.Header().Set("Content-Type", "application/x-git-receive-pack-result")
	_, _ = io.WriteString(w, judged.Rejection) // The client has left.
	return nil, true, nil
}
