package fleet

import (
	"context"
	"strconv"

	"github.com/nats-io/nats.go"

	"example.com/remit/internal/governor"
	"example.com/remit/internal/server/bus"
	"example.com/remit/internal/state/audit"
)

// pieceHeader holds the offset, in its line, of a message that is only a piece.
const pieceHeader = "Remit-Offset"

// Unshipped counts the lines of a home's log that the fleet does not have yet.
func Unshipped(g *governor.Governor) uint64 {
	shipped := g.Log().Position(g.FleetCursor())
	head, _ := g.Log().Head()
	return max(head.Seq, shipped) - shipped
}

// ship sends each line as it is. One that is too long for the server goes in pieces.
func (m *member) ship(ctx context.Context, records []audit.Record) (int, error) {
	const roomForHeaders = 512
	room := int(m.js.Conn().MaxPayload()) - roomForHeaders
	if room <= 0 {
		return 0, nats.ErrDisconnected
	}
	var messages []*nats.Msg
	// ends holds, for each record, the number of messages up to its last.
	var ends []int
	for _, record := range records {
		id := m.name + "/" + record.ID
		for offset := 0; offset < len(record.Line); offset += room {
			message := &nats.Msg{Subject: auditSubject + m.name, Data: record.Line[offset:min(offset+room, len(record.Line))], Header: nats.Header{}}
			if len(record.Line) <= room {
				message.Header.Set(nats.MsgIdHdr, id)
			} else {
				// Pieces have no id, so that a retry leaves an unbroken run of them.
				message.Header.Set(pieceHeader, strconv.Itoa(offset))
			}
			messages = append(messages, message)
		}
		ends = append(ends, len(messages))
	}
	stored, err := bus.Store(ctx, m.js, messages)
	shipped := 0
	for shipped < len(ends) && ends[shipped] <= stored {
		shipped++
	}
	return shipped, err
}
