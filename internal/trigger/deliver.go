package trigger

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"example.com/remit/internal/store"
	"example.com/remit/internal/text"
)

const (
	webhookAttempts = 6
	webhookPatience = 10 * time.Second
	firstBackoff    = 500 * time.Millisecond
	longestBackoff  = time.Minute
	commandPatience = time.Minute
)

// callWebhook posts a firing with the "text" that Slack and its like show.
func callWebhook(ctx context.Context, webhook string, firing Firing) error {
	body, err := json.Marshal(struct {
		Text string `json:"text"`
		Firing
	}{slackText(firing), firing})
	if err != nil {
		return err
	}
	for attempt, backoff := 1, firstBackoff; ; attempt, backoff = attempt+1, 2*backoff {
		wait, err := post(ctx, webhook, body, backoff)
		if wait == 0 || attempt == webhookAttempts {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wait):
		}
	}
}

// post returns how long to wait before trying again, or 0 if that is of no use.
func post(ctx context.Context, webhook string, body []byte, backoff time.Duration) (time.Duration, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, webhook, bytes.NewReader(body))
	if err != nil {
		return 0, err
	}
	request.Header.Set("Content-Type", "application/json")
	// A redirect would turn the POST into a GET, or take the event to a host that no one chose.
	client := http.Client{Timeout: webhookPatience, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	response, err := client.Do(request)
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return backoff, withURL.Err // The URL is a secret.
	} else if err != nil {
		return backoff, err
	}
	defer response.Body.Close()
	status := response.StatusCode
	if status < http.StatusMultipleChoices {
		return 0, nil
	}
	err = fmt.Errorf("it answered %d %s", status, http.StatusText(status))
	if status < http.StatusInternalServerError && status != http.StatusTooManyRequests && status != http.StatusRequestTimeout {
		return 0, err
	}
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16)
	return min(max(backoff, time.Duration(seconds)*time.Second), longestBackoff), err
}

// slackText keeps an agent's words from becoming a mention, a link or formatting.
func slackText(firing Firing) string {
	event := fmt.Sprintf("%.1000s", text.Printable(cmp.Or(firing.Reason(), string(firing.Event))))
	escape := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "`", "'").Replace
	return escape(firing.Name+": "+firing.Message) + "\n```" + escape(event) + "```"
}

// runCommand gives the event to a shell command on its standard input.
func runCommand(ctx context.Context, t store.Trigger, firing Firing) error {
	ctx, cancel := context.WithTimeoutCause(ctx, commandPatience, fmt.Errorf("it was killed after %v", commandPatience))
	defer cancel()
	command := exec.CommandContext(ctx, "/bin/sh", "-c", t.Exec)
	command.Dir, command.Stdin = t.Dir, strings.NewReader(string(firing.Event)+"\n")
	command.Env = append(os.Environ(), "REMIT_TRIGGER="+t.ID, "REMIT_TRIGGER_NAME="+t.Name, "REMIT_TRIGGER_MESSAGE="+t.Message)
	var complaint head
	command.Stderr = &complaint
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
	// A program that it leaves in the background may keep the pipes open.
	command.WaitDelay = 100 * time.Millisecond
	err := command.Run()
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	if err = cmp.Or(context.Cause(ctx), err); len(complaint) > 0 {
		err = fmt.Errorf("%w: %s", err, bytes.TrimSpace(complaint))
	}
	return err
}

// head keeps the start of what is written to it.
type head []byte

func (h *head) Write(data []byte) (int, error) {
	const room = 500
	*h = append(*h, data[:min(len(data), room-len(*h))]...)
	return len(data), nil
}
