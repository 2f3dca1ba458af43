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
	"strconv"
	"strings"
	"time"

	"example.com/remit/internal/text"
)

const (
	webhookAttempts = 6
	webhookPatience = 10 * time.Second
	firstBackoff    = 500 * time.Millisecond
	longestBackoff  = time.Minute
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
		wait, err := post(ctx, webhook, firing.ID, body, backoff)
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
func post(ctx context.Context, webhook, id string, body []byte, backoff time.Duration) (time.Duration, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, webhook, bytes.NewReader(body))
	if err != nil {
		return 0, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Idempotency-Key", strconv.Quote(id))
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

// MaskWebhook returns only the origin of a webhook, since the rest is its secret.
func MaskWebhook(webhook string) string {
	parsed, err := url.Parse(webhook)
	if err != nil || webhook == "" {
		return ""
	}
	return parsed.Scheme + "://" + parsed.Host + "/…"
}
