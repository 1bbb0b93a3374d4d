// Package mcpproxy relays MCP between a client and a server, and puts all that
// the server writes through the scanner.
package mcpproxy

import (
	"cmp"
	"fmt"
	"log/slog"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/mcpjudge"
)

// DefaultMaxMessage leaves room for the scanner's largest input in base64.
const DefaultMaxMessage = 2 * cordon.DefaultMaxBytes

// A Proxy stands in front of one server.
type Proxy struct {
	judge      *mcpjudge.Judge
	log        *slog.Logger
	maxMessage int
}

// New returns a Proxy that refuses messages of more than maxMessage bytes, or
// DefaultMaxMessage if that is zero. Nothing that the server wrote goes to log.
func New(scanner *cordon.Scanner, maxMessage int, log *slog.Logger) *Proxy {
	return &Proxy{judge: mcpjudge.New(scanner, log), log: log, maxMessage: cmp.Or(maxMessage, DefaultMaxMessage)}
}

// A frame is a line, a body or an event's data: one message or a batch.
type frame struct {
	text string
	// err is set if text is only the start of it.
	err error
}

type oversizeError int

func (e oversizeError) Error() string {
	return fmt.Sprintf("it is larger than the limit of %d bytes (--max-message)", int(e))
}
