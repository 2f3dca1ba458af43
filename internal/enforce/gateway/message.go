package gateway

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"example.com/remit/internal/text"
)

// object is a JSON object whose members stay as they were written. Unlike a
// struct, it loses no unknown member and tells "name" from "Name".
type object map[string]json.RawMessage

// decoded returns the zero T for JSON that is absent or of another type.
func decoded[T any](raw json.RawMessage) T {
	var value, zero T
	if json.Unmarshal(raw, &value) != nil {
		return zero
	}
	return value
}

// parseObject never returns nil, so that members can be set.
func parseObject(raw json.RawMessage) object {
	if o := decoded[object](raw); o != nil {
		return o
	}
	return object{}
}

func (o object) text(name string) string { return decoded[string](o[name]) }

func (o object) object(name string) object { return parseObject(o[name]) }

func (o object) list(name string) []json.RawMessage { return decoded[[]json.RawMessage](o[name]) }

func (o object) id(name string) jsonrpc.ID {
	id, _ := jsonrpc.MakeID(decoded[any](o[name])) // what is no id matches no request
	return id
}

// encode is for values that hold only strings, numbers and JSON already found sound.
func encode[T any](value T) json.RawMessage {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		panic(err)
	}
	return bytes.TrimSpace(encoded.Bytes())
}

// toolResult is the part of a tool's result that the gateway writes, and reads in the answers to its own calls.
type toolResult struct {
	Content    []content       `json:"content"`
	Structured json.RawMessage `json:"structuredContent,omitempty"`
	IsError    bool            `json:"isError,omitempty"`
}

type content struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

func textResult(text string, isError bool) json.RawMessage {
	return encode(toolResult{Content: []content{{"text", text}}, IsError: isError})
}

func (r toolResult) text() string {
	if len(r.Content) == 0 {
		return ""
	}
	return r.Content[0].Text
}

// codeDenied is the error of a refused request that is no tool call, and so has no result to say it in.
const codeDenied = -32003

func failure(id jsonrpc.ID, code int64, format string, args ...any) *jsonrpc.Response {
	return &jsonrpc.Response{ID: id, Error: &jsonrpc.Error{Code: code, Message: fmt.Sprintf(format, args...)}}
}

// denial answers a request that is not forwarded. For a tool, it is a result that the model reads.
func denial(request *jsonrpc.Request, why string) *jsonrpc.Response {
	if request.Method == "tools/call" {
		return &jsonrpc.Response{ID: request.ID, Result: textResult(why, true)}
	}
	return failure(request.ID, codeDenied, "%s", why)
}

func cannotJudge(err error) string {
	return "Remit blocked this call because it could not judge it: " + text.Printable(err.Error())
}

// edited changes a result, and leaves an error as it is.
func edited(response *jsonrpc.Response, edit func(result object)) *jsonrpc.Response {
	if response.Error == nil {
		result := parseObject(response.Result)
		edit(result)
		response.Result = encode(result)
	}
	return response
}

// keep never returns nil, which would be encoded as null.
func keep(items []json.RawMessage, wanted func(item object) bool) []json.RawMessage {
	return slices.DeleteFunc(append([]json.RawMessage{}, items...), func(item json.RawMessage) bool { return !wanted(parseObject(item)) })
}
