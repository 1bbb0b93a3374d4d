package page

import (
	"context"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/extract"
	"github.com/cordon/cordon/internal/span"
)

// MaxBytes is the largest input that the page shows.
const MaxBytes = 4 << 20

// An Inspector explains results.
type Inspector struct {
	redactor *cordon.Scanner
	format   extract.Format
}

// NewInspector returns an Inspector for the results of a scanner with these options.
func NewInspector(options cordon.Options) (*Inspector, error) {
	// The redacted version is a preview, not a decision, so it stays out of the audit log.
	options.OnFlag, options.Audit, options.ByTool = cordon.Redact, nil, nil
	redactor, err := cordon.NewWith(options)
	return &Inspector{redactor, extract.Format(options.Format)}, err
}

// An Inspection is all that the page shows of one input. The input comes ready
// cut, since offsets count UTF-8 bytes and a browser's strings do not.
type Inspection struct {
	Result cordon.Result `json:"result"`
	// Passages has each finding's words, decoded and unmasked.
	Passages []string   `json:"passages"`
	Pieces   []piece    `json:"pieces"`
	Revealed []revealed `json:"revealed"`
	Strip    []bar      `json:"strip"`
	// Redacted is empty if nothing was flagged, or if removing it did not make the input clean.
	Redacted string `json:"redacted"`
}

// Inspect explains a result, which has its Windows.
func (in *Inspector) Inspect(ctx context.Context, input []byte, request cordon.Request, result cordon.Result) Inspection {
	document := extract.Parse(ctx, input, in.format)
	view := Inspection{Passages: []string{}, Revealed: reveal(document), Strip: strip(result)}
	var flagged, concealed []span.Span
	for _, f := range result.Findings {
		view.Passages, flagged = append(view.Passages, f.Passage()), append(flagged, span.Span(f.Range))
	}
	for _, r := range view.Revealed {
		concealed = append(concealed, span.Span(r.Range))
	}
	view.Pieces = cut(document.Input, flagged, concealed)
	if request.Windows = false; result.Verdict == cordon.Flagged {
		redaction, _ := in.redactor.ScanWith(ctx, input, request) // a failure has no Sanitized
		view.Redacted = redaction.Sanitized
	}
	view.Result, view.Result.Windows, view.Result.Sanitized = result, nil, ""
	return view
}

// A piece is a stretch of the input with one mark.
type piece struct {
	Start int    `json:"start"`
	Text  string `json:"text"`
	Mark  string `json:"mark,omitempty"`
}

// cut returns pieces that add up to input. A finding's mark wins over concealment's.
func cut(input []byte, flagged, concealed []span.Span) []piece {
	pieces, done := []piece{}, 0
	add := func(end int, mark string) {
		if end > done {
			pieces, done = append(pieces, piece{done, string(input[done:end]), mark}), end
		}
	}
	concealed = span.Merge(concealed)
	for _, f := range append(span.Merge(flagged), span.Span{Start: len(input), End: len(input)}) {
		for ; len(concealed) > 0 && concealed[0].Start < f.Start; concealed = concealed[1:] {
			add(concealed[0].Start, "")
			if add(min(concealed[0].End, f.Start), "concealed"); concealed[0].End > f.Start {
				break // the rest of it may lie beyond this finding
			}
		}
		add(f.Start, "")
		add(f.End, "flagged")
	}
	return pieces
}
