//go:build integration

package harness

import (
	"bytes"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// Step is one tool call that the scripted model makes.
type Step struct {
	Tool string
	Args Args
	// Text is the input of a tool that takes free text, such as Codex's apply_patch.
	Text string
	// Before, if set, runs just before the call is made, while the client waits for the model.
	Before func()
}

// Args are a tool's arguments.
type Args map[string]any

// Result is what the client told the model about a step.
type Result struct {
	Text string
	// Failed is set if the client marked the result as an error. Codex never does.
	Failed bool
}

// Client is a coding client and the model API that it speaks.
type Client struct {
	// Name is what Remit calls it.
	Name string
	// Shell returns the step that runs a shell command.
	Shell func(command string) Step
	// Create returns the step that saves a new file of one line, with the client's own tool for that.
	Create func(path, line string) Step

	// command prepares one headless run against the model at the URL.
	command func(w *World, modelURL string, flags []string) *exec.Cmd
	// serve answers one request to the model.
	serve func(s *script, response http.ResponseWriter, request *http.Request) error
	// hasTLS is set if the model's certificate is for the client to check, by the file that SSL_CERT_FILE names.
	hasTLS bool
}

// Through returns the client with a change to how it is started.
func (c Client) Through(change func(command *exec.Cmd, modelURL string)) Client {
	before := c.command
	c.command = func(w *World, modelURL string, flags []string) *exec.Cmd {
		command := before(w, modelURL, flags)
		change(command, modelURL)
		return command
	}
	return c
}

// OverTLS returns the client with its model at an https URL.
func (c Client) OverTLS() Client {
	c.hasTLS = true
	return c
}

// Clients returns every client.
func Clients() []Client { return []Client{ClaudeCode, Codex, Gemini} }

// Drive runs the client once, with extra flags, and returns the result of each step.
func (w *World) Drive(client Client, steps []Step, flags ...string) []Result {
	w.t.Helper()
	return w.Record(client, steps, flags...).Results
}

// Session is what one run of a client came to.
type Session struct {
	// Results has one for each step that the model was told of.
	Results []Result
	// Sent holds each request to the model: its path, a newline and its body.
	Sent []string
	// Headers holds the headers of each.
	Headers []http.Header
	// Output is all that the client printed, and Err how it ended.
	Output string
	Err    error
}

// Record is [World.Drive] for a test that needs more than the results.
func (w *World) Record(client Client, steps []Step, flags ...string) Session {
	w.t.Helper()
	session := w.Attempt(client, steps, flags...)
	if session.Err != nil || len(session.Results) < len(steps) {
		w.t.Fatalf("%s ended after %d of %d steps (%v):\n%s", client.Name, len(session.Results), len(steps), session.Err, session.Output)
	}
	return session
}

// Attempt is [World.Record] for a run that may fail or end early.
func (w *World) Attempt(client Client, steps []Step, flags ...string) Session {
	w.t.Helper()
	var sent []string
	var headers []http.Header
	s := &script{t: w.t, steps: steps, results: map[int]Result{}}

	// Requests are served on the test's goroutine, where Before may fail the test.
	type exchange struct {
		response http.ResponseWriter
		request  *http.Request
		served   chan struct{}
	}
	exchanges, over := make(chan exchange), make(chan struct{})
	model := httptest.NewUnstartedServer(http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		served := make(chan struct{})
		select {
		case exchanges <- exchange{response, request, served}:
			<-served
		case <-over:
		}
	}))
	if client.hasTLS {
		model.StartTLS()
	} else {
		model.Start()
	}
	defer model.Close()
	defer close(over)

	var output strings.Builder
	command := client.command(w, model.URL, flags)
	if client.hasTLS {
		authority := filepath.Join(w.Home, "model.pem")
		w.Write(authority, string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: model.Certificate().Raw})))
		command.Env = append(command.Env, "SSL_CERT_FILE="+authority)
	}
	command.Stdout, command.Stderr = &output, &output
	w.must(command.Start())
	exited := make(chan error, 1)
	go func() { exited <- command.Wait() }()

	serve := func(e exchange) {
		defer close(e.served)
		body, err := io.ReadAll(e.request.Body)
		w.must(err)
		sent, e.request.Body = append(sent, e.request.URL.Path+"\n"+string(body)), io.NopCloser(bytes.NewReader(body))
		headers = append(headers, e.request.Header)
		w.must(client.serve(s, e.response, e.request))
	}
	for {
		select {
		case e := <-exchanges:
			serve(e)
		case err := <-exited:
			return Session{Results: s.inOrder()[:len(s.results)], Sent: sent, Headers: headers, Output: output.String(), Err: err}
		}
	}
}

// script is the state of a scripted model.
type script struct {
	t       *testing.T
	steps   []Step
	begun   int
	results map[int]Result
}

const callPrefix = "call_"

// record keeps the result of the call with this id. Clients repeat old results in each request.
func (s *script) record(id string, result Result) {
	_, number, _ := strings.Cut(id, callPrefix)
	index, err := strconv.Atoi(number)
	if _, seen := s.results[index]; err == nil && !seen && index < len(s.steps) {
		s.results[index] = result
		s.t.Logf("%s %v%s: %s", s.steps[index].Tool, s.steps[index].Args, s.steps[index].Text, result.Text)
	}
}

// next returns the first step that has no result, and the id for its call.
func (s *script) next() (step Step, id string, ok bool) {
	index := len(s.results)
	if index == len(s.steps) {
		return Step{}, "", false
	}
	step = s.steps[index]
	if index == s.begun { // not a retry
		s.begun++
		if step.Before != nil {
			step.Before()
		}
	}
	if step.Args == nil {
		step.Args = Args{}
	}
	return step, callPrefix + strconv.Itoa(index), true
}

// replyID differs from step to step, or a client would merge the replies.
func (s *script) replyID() string { return "reply_" + strconv.Itoa(len(s.results)) }

func (s *script) inOrder() []Result {
	results := make([]Result, len(s.steps))
	for index, result := range s.results {
		results[index] = result
	}
	return results
}

// object is a JSON object in a model's reply.
type object = map[string]any

// sendEvents writes server-sent events, each named by its "type" if it has one.
func sendEvents(response http.ResponseWriter, events ...object) error {
	response.Header().Set("Content-Type", "text/event-stream")
	for _, event := range events {
		data, err := json.Marshal(event)
		if err != nil {
			return err
		}
		if name, ok := event["type"]; ok {
			fmt.Fprintf(response, "event: %s\n", name)
		}
		fmt.Fprintf(response, "data: %s\n\n", data)
	}
	return nil
}

// resultText reads a tool result that is a string or a list of text blocks.
type resultText string

func (r *resultText) UnmarshalJSON(data []byte) error {
	var blocks []struct{ Text string }
	if json.Unmarshal(data, &blocks) != nil {
		return json.Unmarshal(data, (*string)(r))
	}
	for _, block := range blocks {
		*r += resultText(block.Text)
	}
	return nil
}
