package fleet

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"example.com/remit/internal/config"
)

// edition is one version of the policy. The bucket holds it as JSON, compressed with gzip.
type edition struct {
	Content      []byte        `json:"content"`
	MaxStaleness time.Duration `json:"maxStaleness,omitempty"`

	// version is its revision in the bucket.
	version   uint64
	published time.Time
}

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

// latest reads the newest edition from the bucket's leader.
func latest(ctx context.Context, bucket jetstream.Stream) (edition, error) {
	message, err := bucket.GetLastMsgForSubject(ctx, policySubject)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return edition{}, ErrNoPolicy
	} else if err != nil {
		return edition{}, err
	}
	e, err := decodeEdition(message.Data)
	e.version, e.published = message.Sequence, message.Time
	if err != nil {
		err = fmt.Errorf("%w: version %d was not written by `remit fleet publish` of this release (%w)", errUnusable, e.version, err)
	}
	return e, err
}

// errUnusable marks an edition that asking again will not mend.
var errUnusable = errors.New("the fleet's policy cannot be used")
