package worker

import (
	"bufio"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/record"
)

// A head is the first line of a job's body. The document's bytes follow it.
type head struct {
	ID      string        `json:"id,omitempty"`
	Format  cordon.Format `json:"format,omitempty"`
	As      cordon.As     `json:"as,omitempty"`
	Tool    string        `json:"tool,omitempty"`
	Context string        `json:"context,omitempty"`
}

func encodeJob(r cordon.Request, document []byte) ([]byte, error) {
	line, err := json.Marshal(head{r.ID, r.Format, r.As, r.Tool, r.Context}, jsontext.AllowInvalidUTF8(true))
	return slices.Concat(line, []byte("\n"), document), err
}

// decodeJob reads the head, and leaves the document unread.
func decodeJob(body io.Reader, maxBytes int) (request cordon.Request, document io.Reader, err error) {
	bounded := &io.LimitedReader{R: body, N: int64(record.LineLimit(maxBytes))}
	reader := bufio.NewReader(bounded)
	line, err := reader.ReadBytes('\n')
	if err != nil && !errors.Is(err, io.EOF) {
		return request, nil, err
	}
	var h *head
	if err != nil || json.Unmarshal(line, &h) != nil || h == nil {
		return request, nil, errors.New("the job does not begin with a line that holds a JSON object of strings")
	}
	bounded.N = math.MaxInt64
	return cordon.Request{ID: h.ID, Format: h.Format, As: h.As, Tool: h.Tool, Context: h.Context}, reader, nil
}
