package fleet

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"example.com/remit/internal/server/bus"
	"example.com/remit/internal/state/config"
)

// edition is one version of the policy. The bucket holds it as JSON, compressed with gzip.
type edition struct {
	Content      []byte        `json:"content"`
	MaxStaleness time.Duration `json:"maxStaleness,omitempty"`

	// version is its revision in the bucket.
	version   uint64
	published time.Time
	size      int
	// logCreated is when the log's stream was made, by the server's clock. It is zero if the edition does not say.
	logCreated time.Time
}

// logCreatedHeader carries logCreated, since members may not ask about the stream.
const logCreatedHeader = "Remit-Log-Created"

func (e edition) encode() ([]byte, error) {
	var value bytes.Buffer
	writer := gzip.NewWriter(&value)
	err := errors.Join(json.NewEncoder(writer).Encode(e), writer.Close())
	return value.Bytes(), err
}

func decodeEdition(value []byte) (e edition, err error) {
	reader, err := gzip.NewReader(bytes.NewReader(value))
	if err != nil {
		return e, err
	}
	decoder := json.NewDecoder(io.LimitReader(reader, 2*config.MaxSize))
	// An unknown key could be a restriction that this release would not enforce.
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&e)
	return e, err
}

// latest reads the newest edition from the bucket's leader: any other replica may have fallen behind.
// It is one request, since the client library would first ask for the configuration, which members may not see.
func latest(ctx context.Context, conn *nats.Conn) (edition, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*bus.Patience)
	defer cancel()
	reply, err := conn.RequestWithContext(ctx, readPolicySubject, []byte(`{"last_by_subj":"`+policySubject+`"}`))
	if err != nil {
		return edition{}, err
	}
	var answer struct {
		Error   *jetstream.APIError
		Message struct {
			Sequence uint64 `json:"seq"`
			Time     time.Time
			Header   []byte `json:"hdrs"`
			Data     []byte
		}
	}
	switch err := json.Unmarshal(reply.Data, &answer); {
	case err != nil:
		return edition{}, err
	case answer.Error != nil && answer.Error.Code == http.StatusNotFound:
		return edition{}, errNoPolicy
	case answer.Error != nil:
		return edition{}, answer.Error
	}
	message := answer.Message
	e, err := decodeEdition(message.Data)
	e.version, e.published, e.size = message.Sequence, message.Time, len(message.Data)
	header, _ := nats.DecodeHeadersMsg(message.Header)
	e.logCreated, _ = time.Parse(time.RFC3339Nano, header.Get(logCreatedHeader))
	if err != nil {
		err = fmt.Errorf("%w: version %d was not written by `remit fleet publish` of this release (%w)", errUnusable, e.version, err)
	}
	return e, err
}

// errUnusable marks an edition that asking again will not mend.
var errUnusable = errors.New("the fleet's policy cannot be used")
