package gateway

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

func TestAByteOrderMarkIsDroppedAndBadBytesAreNotMended(t *testing.T) {
	const input = "\ufeff" + `{"jsonrpc":"2.0","id":1,"method":"ping"}` + "\r\n" + `{"jsonrpc":"2.0","id":2,"method":"pi` + "\xff" + `ng"}` + "\n"
	var replies strings.Builder
	connection := clientLines(strings.NewReader(input), &replies)
	message, err := connection.Read(t.Context())
	if request, ok := message.(*jsonrpc.Request); !ok || request.Method != "ping" {
		t.Errorf("read %+v, %v", message, err)
	}
	if message, err := connection.Read(t.Context()); !errors.Is(err, io.EOF) || !strings.Contains(replies.String(), "not valid JSON") {
		t.Errorf("read %+v, %v, and replied %q", message, err, &replies)
	}
}

func TestALogLineWithAnIDFailsNoCall(t *testing.T) {
	const input = `{"level":"info","id":1,"msg":"started"}
{"id":1,"request":{"jsonrpc":"2.0"}}
{"method":"tools/call","id":1,"took":3}
{"jsonrpc":"2.0","id":1,"result":{}}
`
	var replies strings.Builder
	message, err := serverLines(strings.NewReader(input), &replies, io.Discard).Read(t.Context())
	if response, ok := message.(*jsonrpc.Response); !ok || response.Error != nil || replies.Len() > 0 {
		t.Errorf("read %+v, %v, and replied %q", message, err, &replies)
	}
}
