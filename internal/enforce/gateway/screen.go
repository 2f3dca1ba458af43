package gateway

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

const (
	// maxMessage is the size in bytes of the largest message in either direction.
	maxMessage = 64 << 20
	maxDepth   = 500
	// argumentsDepth is that of a tool's arguments, within the params, within the message.
	argumentsDepth = 3
)

// screen returns the error to answer a client's message with, if two parsers
// could read it differently. It runs before decoding, which would round
// an id, or keep one of two keys, without a word.
func screen(message []byte) (rejection []byte) {
	if !json.Valid(message) || !utf8.Valid(message) {
		return reject(nil, jsonrpc.CodeParseError, "the message is not valid JSON")
	}
	if bytes.TrimSpace(message)[0] != '{' {
		return reject(nil, jsonrpc.CodeInvalidRequest, "a message must be one JSON object: batches are not relayed")
	}
	id, err := checkKeys(message)
	if id != nil && !isExactID(id) {
		return reject(nil, jsonrpc.CodeInvalidRequest, "an id must be a string, or a whole number within ±2^53")
	}
	if err != nil {
		return reject(id, jsonrpc.CodeInvalidRequest, err.Error())
	}
	return nil
}

func reject(id json.RawMessage, code int64, why string) []byte {
	// A nil id is written as null, which the SDK's encoder would leave out.
	return encode(object{"jsonrpc": encode("2.0"), "id": id, "error": encode(jsonrpc.Error{Code: code, Message: "Remit: " + why})})
}

func isExactID(id []byte) bool {
	_, err := strconv.ParseInt(string(id), 10, 54)
	return id[0] == '"' || err == nil
}

// scopedKey is a key of the object that opens at some offset.
type scopedKey struct {
	object int
	name   string
}

// checkKeys finds a repeated key at any depth of a valid JSON object. Down to a
// tool's arguments, keys that differ only in case count as repeats too. It also returns the id.
func checkKeys(message []byte) (id []byte, err error) {
	var open []int
	var member string
	seen := map[scopedKey]bool{}
	for at := 0; at < len(message); at++ {
		switch message[at] {
		case '{', '[':
			open = append(open, at)
			if len(open) > maxDepth {
				return id, fmt.Errorf("the message is nested more than %d deep", maxDepth)
			}
		case '}', ']':
			open = open[:len(open)-1]
		case '"':
			quoted := quotedAt(message[at:])
			at += len(quoted) - 1
			value, isKey := bytes.CutPrefix(trimSpace(message[at+1:]), []byte(":"))
			if !isKey {
				continue
			}
			written := unquote(quoted)
			if len(open) == 1 {
				member = written
				if member == "id" {
					id = scalarAt(trimSpace(value))
				}
			}
			key := scopedKey{open[len(open)-1], written}
			if len(open) == 1 || member == "params" && len(open) <= argumentsDepth {
				key.name = strings.ToLower(strings.ToUpper(written))
			}
			switch {
			case err != nil: // only the id is still wanted
			case seen[key]:
				err = fmt.Errorf("the key %q is there twice, in the same or another case", written)
			case key.name != written && len(open) < argumentsDepth && isJudged(key.name):
				err = fmt.Errorf("the key %q must be spelt %q", written, key.name)
			}
			seen[key] = true
		}
	}
	return id, err
}

func isJudged(key string) bool {
	return slices.Contains([]string{"jsonrpc", "id", "method", "params", "result", "error", "name", "arguments", "uri", "ref"}, key)
}

func trimSpace(data []byte) []byte { return bytes.TrimLeft(data, " \t\r\n") }

// quotedAt returns the string that data starts with, quotes included.
func quotedAt(data []byte) []byte {
	end := 1
	for ; data[end] != '"'; end++ {
		if data[end] == '\\' {
			end++
		}
	}
	return data[:end+1]
}

// scalarAt returns the value that data starts with, or the first piece of one that is a container.
func scalarAt(data []byte) []byte {
	if data[0] == '"' {
		return quotedAt(data)
	}
	return data[:bytes.IndexAny(data, ",} \t\r\n")]
}

func unquote(quoted []byte) string {
	if bytes.IndexByte(quoted, '\\') < 0 {
		return string(quoted[1 : len(quoted)-1])
	}
	return decoded[string](quoted)
}
