// Package cordon scans what a tool returned for prompt injection, before an AI
// agent reads it. Every byte is examined, or the verdict says that it was not.
//
//	scanner, err := cordon.New()
//	result, err := scanner.Scan(ctx, toolResult)
//	if !result.Allowed {
//		// Give the agent result.Notice instead.
//	}
//
// Cordon lowers risk. It is not a security boundary.
package cordon

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/cordon/cordon/internal/detect"
	"github.com/cordon/cordon/internal/extract"
	"github.com/cordon/cordon/internal/model"
	"github.com/cordon/cordon/internal/rules"
)

// A Scanner scans inputs and applies one policy to them. It is safe for concurrent use.
type Scanner struct {
	options    Options
	model      *model.Model
	rules      []rules.Custom
	exemptions *exemptions
	audit      *auditLog
	byTool     []toolScanner
	optionalDetectors
}

type toolScanner struct {
	pattern string
	*Scanner
}

// New returns a Scanner with the defaults: it allows only what is clean, and images and audio.
func New() (*Scanner, error) { return NewWith(Options{}) }

// NewWith returns a Scanner with the given options, or says which one is invalid.
func NewWith(options Options) (*Scanner, error) {
	if err := options.complete(); err != nil {
		return nil, err
	}
	s := &Scanner{options: options, audit: newAuditLog(options.Audit)}
	var err error
	if s.model, err = model.Embedded(); err != nil {
		return nil, err
	}
	if s.rules, err = compileRules(options.Rules); err != nil {
		return nil, err
	}
	if s.exemptions, err = newExemptions(options.Exempt); err != nil {
		return nil, err
	}
	if s.optionalDetectors, err = newOptionalDetectors(&options); err != nil {
		return nil, err
	}
	return s, s.addToolScanners()
}

func (s *Scanner) addToolScanners() error {
	patterns := slices.Sorted(maps.Keys(s.options.ByTool))
	slices.SortStableFunc(patterns, func(a, b string) int { return len(b) - len(a) })
	for _, pattern := range patterns {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("tool %q: %w", pattern, err)
		}
		scanner, err := NewWith(s.options.ByTool[pattern])
		if err != nil {
			return fmt.Errorf("tool %q: %w", pattern, err)
		}
		scanner.audit = s.audit
		s.byTool = append(s.byTool, toolScanner{pattern, scanner})
	}
	return nil
}

func (s *Scanner) forTool(name string) *Scanner {
	if name == "" {
		return s
	}
	chosen := s
	for _, tool := range s.byTool {
		if tool.pattern == name {
			return tool.Scanner
		}
		if matches, _ := path.Match(tool.pattern, name); matches && chosen == s {
			chosen = tool.Scanner
		}
	}
	return chosen
}

// Model names the built-in model. The name changes whenever its weights do.
func (s *Scanner) Model() string { return s.model.Name }

// A Request says what is known about one input. All of it is optional.
type Request struct {
	// ID is copied to the result and the audit log.
	ID string
	// Format and As take the place of the Scanner's.
	Format Format
	As     As
	// Tool names the tool that returned the input. It selects from Options.ByTool.
	Tool string
	// Media is "image" or "audio" if the input was handed over as such. It is then
	// a gap whatever its bytes are, and any text in it is still scanned.
	Media string
	// Context is for the reviewer: the user's request, the tool's description, recent calls.
	Context string
	// Progress is told the share of the work that is done, from one goroutine at a time.
	Progress func(share float64)
	// Windows asks for Result.Windows.
	Windows bool
}

// Scan examines input, which is a []byte, a string, an io.Reader, or any
// value that encoding/json can serialise. It does not change input.
//
// A deadline, a cancellation or a limit is not an error: it makes the verdict
// Incomplete. An error means that input could not be read or the decision not
// recorded; the result is then not allowed.
func (s *Scanner) Scan(ctx context.Context, input any) (Result, error) {
	return s.ScanWith(ctx, input, Request{})
}

// ScanWith is Scan for an input about which more is known.
func (s *Scanner) ScanWith(ctx context.Context, input any, request Request) (Result, error) {
	s = s.forTool(request.Tool)
	started := time.Now()
	var result Result
	err := detect.Guard(func() (err error) {
		result, err = s.scan(ctx, input, request)
		return err
	})
	if err != nil {
		result = Failed(err)
	}
	result.ID = request.ID
	if auditErr := s.audit.record(result, request.Tool, time.Since(started)); auditErr != nil {
		result, err = Failed(auditErr), auditErr
		result.ID = request.ID
	}
	return result, err
}

func (s *Scanner) scan(ctx context.Context, input any, request Request) (Result, error) {
	if err := s.options.completeRequest(&request); err != nil {
		return Result{}, err
	}
	if s.options.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = withDeadline(ctx, s.options.Timeout)
		defer cancel()
	}
	data, err := readInput(ctx, input, s.options.MaxBytes)
	if err != nil {
		if cause := context.Cause(ctx); cause != nil {
			return s.decide(ctx, unread(len(data), cause), request), nil
		}
		return Result{}, err
	}
	if s.options.Timeout == 0 {
		var cancel context.CancelFunc
		ctx, cancel = withDeadline(ctx, s.options.timeoutFor(min(len(data), s.options.MaxBytes)))
		defer cancel()
	}
	if len(data) > s.options.MaxBytes {
		return s.decide(ctx, s.examineOversize(ctx, data, request), request), nil
	}
	return s.decide(ctx, s.examine(ctx, data, request), request), nil
}

func withDeadline(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, timeout, timeoutError(timeout))
}

type timeoutError time.Duration

func (e timeoutError) Error() string {
	return fmt.Sprintf("the deadline of %v passed (--timeout)", time.Duration(e))
}

func (timeoutError) Unwrap() error { return context.DeadlineExceeded }

// An examination is all that was learned of one input, before any policy.
type examination struct {
	size     int
	document *extract.Document // nil if nothing was read
	findings []Finding
	score    float64
	gaps     []gap
	exempt   []Range
	review   *ReviewStats
	windows  []Window
}

func unread(size int, why error) *examination {
	return &examination{size: size, gaps: []gap{{Gap: Gap{Range{0, size}, why.Error()}}}}
}

// examineOversize refuses at once, unless the policy will let the input through:
// then what fits is worth reading.
func (s *Scanner) examineOversize(ctx context.Context, data []byte, request Request) *examination {
	limit := s.options.MaxBytes
	why := fmt.Errorf("larger than the limit of %d bytes (--max-bytes)", limit)
	if s.options.OnIncomplete != Allow {
		return unread(len(data), why)
	}
	e := s.examine(ctx, data[:limit], request)
	end := e.size + len(data) - limit
	e.gaps = append(e.gaps, gap{Gap: Gap{Range{e.size, end}, why.Error()}})
	e.size, e.document = end, nil
	return e
}

func (s *Scanner) examine(ctx context.Context, data []byte, request Request) *examination {
	if err := context.Cause(ctx); err != nil {
		return unread(len(data), err)
	}
	var e *examination
	if err := detect.Guard(func() error {
		document := extract.Parse(ctx, data, extract.Format(request.Format))
		if request.Media != "" && document.Media == "" {
			document.MarkMedia(request.Media)
		}
		e = s.examineDocument(ctx, document, request)
		return nil
	}); err != nil {
		return unread(len(data), err)
	}
	return e
}

func (s *Scanner) examineDocument(ctx context.Context, document *extract.Document, request Request) *examination {
	e := &examination{size: len(document.Input), document: document}
	exempt := s.exemptions.known(ctx, document)
	for round := 1; ; round++ {
		// Exempt text is blanked, so that it neither causes a finding nor shields its neighbours.
		reports := s.detect(ctx, e, blanked(document, exempt), request)
		e.findings = findings(document, reports, exempt)
		if round < exemptionRounds {
			if allowed := s.exemptions.allowedAmong(ctx, document, e.findings, exempt); len(allowed) > 0 {
				exempt = append(exempt, allowed...)
				continue
			}
		}
		for _, report := range reports {
			e.score = max(e.score, report.Score)
		}
		e.gaps = s.gaps(document, reports)
		e.exempt = inputRanges(document, exempt)
		return e
	}
}
