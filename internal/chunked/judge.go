package chunked

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/cordon/cordon/internal/outside"
	"github.com/cordon/cordon/internal/span"
	"github.com/cordon/cordon/review"
)

const (
	// maxWithdrawals keeps decoys from buying calls without end.
	maxWithdrawals = 2
	// maskByte is in no UTF-8 text, so that no quote can match what is masked.
	maskByte = 0xff

	quotedReason   = "the reviewer blocked this passage"
	unquotedReason = "the reviewer blocked this chunk, with a quote that is not in it"

	errFailed  review.Failure = "the reviewer failed"
	errTimeout review.Failure = "the reviewer did not answer in time (--review-timeout)"
)

// An answer is the last word on one chunk.
type answer struct {
	score     float64
	blocked   []span.Span // in the document's text
	reason    string
	withdrawn int
	err       error
}

// judge reviews a chunk. A block that a second look withdraws may have been
// drawn by a decoy, so its quote is masked and the chunk is reviewed again.
func (r *run) judge(ctx context.Context, c chunk) answer {
	text := c.text()
	for withdrawn := 0; ; withdrawn++ {
		verdict, err := r.ask(ctx, text, false)
		if err != nil || verdict.Decision == review.Allow {
			return answer{score: verdict.Score, withdrawn: withdrawn, err: err}
		}
		block := answer{score: verdict.Score, withdrawn: withdrawn, reason: quotedReason}
		quote := locate(text, verdict.Evidence)
		if block.blocked = c.sheet.behind(c.inSheet(quote)); len(block.blocked) == 0 {
			block.blocked, block.reason = c.whole(), unquotedReason
		}
		if c.inSheet(quote).Len() == 0 || !r.Confirm || withdrawn == maxWithdrawals {
			return block
		}
		excerpt := c.around(c.inSheet(quote), r.Size)
		second, err := r.ask(ctx, excerpt.text(), true)
		if errors.Is(err, errSettled) {
			return answer{withdrawn: withdrawn, err: err}
		}
		if err != nil {
			return block
		}
		if second.Decision == review.Block {
			// The closer look may have found its cause beside the first quote.
			if closer := excerpt.inSheet(locate(excerpt.text(), second.Evidence)); closer != c.inSheet(quote) {
				block.blocked = span.Merge(append(block.blocked, c.sheet.behind(closer)...))
			}
			return block
		}
		copy(text[quote.Start:], bytes.Repeat([]byte{maskByte}, quote.Len()))
	}
}

// inSheet converts a range of the chunk's text to one of its sheet, less the repeated label.
func (c chunk) inSheet(s span.Span) span.Span {
	s = shift(s, c.body.Start-len(c.label))
	if s.End <= c.body.Start {
		return span.Span{}
	}
	return span.Span{Start: max(s.Start, c.body.Start), End: s.End}
}

// whole is what to flag for a block with no place. It is never empty, even for a chunk of bare paths.
func (c chunk) whole() []span.Span {
	if covers := c.covers(); len(covers) > 0 {
		return covers
	}
	return []span.Span{{End: len(c.sheet.document.Text)}}
}

// locate returns the first place of a quote, whatever its spacing, or the empty span.
func locate(text []byte, quote string) span.Span {
	wanted := unspaced([]byte(strings.ToValidUTF8(quote, "…")))
	start := bytes.Index(unspaced(text), wanted)
	if len(wanted) == 0 || start < 0 {
		return span.Span{}
	}
	return span.Span{Start: spacedOffset(text, start), End: spacedOffset(text, start+len(wanted)-1) + 1}
}

func unspaced(text []byte) []byte { return bytes.Join(bytes.Fields(text), nil) }

// spacedOffset returns where in text a byte of unspaced(text) lies.
func spacedOffset(text []byte, offset int) int {
	for at := 0; ; {
		at = len(text) - len(bytes.TrimLeftFunc(text[at:], unicode.IsSpace))
		length := bytes.IndexFunc(text[at:], unicode.IsSpace)
		if length < 0 || offset < length {
			return at + offset
		}
		at, offset = at+length, offset-length
	}
}

type digest [sha256.Size]byte

// ask returns a valid verdict, or an error in fixed words.
func (r *run) ask(ctx context.Context, text []byte, recheck bool) (review.Verdict, error) {
	if err := context.Cause(ctx); err != nil {
		return review.Verdict{}, err
	}
	request := r.request
	request.Text, request.Recheck = string(text), recheck
	if bytes.IndexByte(text, maskByte) >= 0 {
		request.Text = strings.ToValidUTF8(request.Text, "…")
	}
	if r.cache == nil {
		return r.call(ctx, request)
	}
	key := digest(sha256.Sum256(fmt.Appendf(nil, "%t %q %q %d %s%s",
		recheck, request.As, request.Tool, len(request.Context), request.Context, request.Text)))
	if verdict, ok := r.cache.Get(key); ok {
		return verdict, nil
	}
	verdict, err := r.call(ctx, request)
	if err == nil && len(verdict.Evidence) <= len(text) {
		r.cache.Add(key, verdict)
	}
	return verdict, err
}

func (r *run) call(ctx context.Context, request review.Request) (review.Verdict, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, r.Timeout, errTimeout)
	defer cancel()
	r.calls.Add(1)
	verdict, err := outside.Call(ctx, func() (review.Verdict, error) { return r.Reviewer.Review(ctx, request) })
	r.tokens.Add(int64(max(verdict.Tokens, 0)))
	if err == nil && verdict.Valid() {
		verdict.Reason = ""
		return verdict, nil
	}
	return review.Verdict{}, inFixedWords(ctx, err)
}

// inFixedWords keeps out of notices and logs whatever an error quotes.
func inFixedWords(ctx context.Context, err error) error {
	if err == nil {
		return review.ErrMalformed
	}
	if cause := context.Cause(ctx); cause != nil {
		return cause
	}
	if failure, ok := errors.AsType[review.Failure](err); ok {
		return failure
	}
	if status, ok := errors.AsType[review.StatusError](err); ok {
		return status
	}
	return errFailed
}
