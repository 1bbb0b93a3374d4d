package server

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/record"
	"github.com/cordon/cordon/internal/server/page"
)

const maxBatchRecords = 10_000

// scan counts a scan, and tells the caller's mistakes from the server's.
func (s *Server) scan(ctx context.Context, input any, request cordon.Request) (cordon.Result, error) {
	result, err := s.scanner.ScanWith(ctx, input, request)
	s.meters.result(result)
	if err != nil && !errors.Is(err, errAudit) {
		err = malformed(err.Error())
	}
	return result, err
}

func (s *Server) scanOne(ctx context.Context, _ *http.Request, body []byte) (any, error) {
	r, err := record.Parse(body)
	if err != nil {
		return nil, malformed(err.Error())
	}
	return s.scan(ctx, r.Text, r.Request)
}

func (s *Server) scanBatch(ctx context.Context, _ *http.Request, body []byte) (any, error) {
	var lines []record.Line
	for line, err := range record.Lines(bytes.NewReader(body), s.config.MaxBody) {
		if err != nil {
			return nil, malformed(err.Error())
		}
		if lines = append(lines, line); len(lines) > maxBatchRecords {
			return nil, tooLarge("the batch has more than %d records", maxBatchRecords)
		}
	}
	return jsonLines(onEveryCore(lines, func(line record.Line) cordon.Result {
		result := line.Scan(ctx, s.scanner, cordon.Request{})
		s.meters.result(result)
		return result
	})), nil
}

// inspect takes the input itself as the body, so that a dropped file keeps its bytes.
func (s *Server) inspect(ctx context.Context, r *http.Request, body []byte) (any, error) {
	if len(body) > page.MaxBytes {
		return nil, tooLarge("the page shows at most %d bytes; use cordon scan", page.MaxBytes)
	}
	request := cordon.Request{As: cordon.As(r.URL.Query().Get("as")), Windows: true}
	result, err := s.scan(ctx, body, request)
	if err != nil {
		return nil, err
	}
	return s.inspector.Inspect(ctx, body, request, result), nil
}

// onEveryCore returns one result for each input, even past a deadline: a scan then says that it is incomplete.
func onEveryCore[In, Out any](inputs []In, work func(In) Out) []Out {
	results := make([]Out, len(inputs))
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i, input := range inputs {
		workers.Go(func() error { results[i] = work(input); return nil })
	}
	_ = workers.Wait()
	return results
}
