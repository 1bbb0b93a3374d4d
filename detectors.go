package cordon

import (
	"context"
	"slices"
	"sync"

	"github.com/cordon/cordon/internal/canary"
	"github.com/cordon/cordon/internal/chunked"
	"github.com/cordon/cordon/internal/classify"
	"github.com/cordon/cordon/internal/detect"
	"github.com/cordon/cordon/internal/extract"
	"github.com/cordon/cordon/internal/hosts"
	"github.com/cordon/cordon/internal/model"
	"github.com/cordon/cordon/internal/rules"
)

// optionalDetectors is those that run only if the Options ask for them.
type optionalDetectors struct {
	// lists look for the user's canaries and blocked hosts.
	lists       []func(context.Context, []byte) detect.Report
	classifiers []classify.Classifier
	reviewer    *chunked.Engine
}

func newOptionalDetectors(o *Options) (optionalDetectors, error) {
	d := optionalDetectors{classifiers: newClassifiers(o), reviewer: newReviewEngine(o)}
	if len(o.Canaries) > 0 {
		set, err := canary.New(o.Canaries)
		if err != nil {
			return d, err
		}
		d.lists = append(d.lists, set.Find)
	}
	if len(o.BlockedHosts) > 0 {
		list, err := hosts.New(o.BlockedHosts)
		if err != nil {
			return d, err
		}
		d.lists = append(d.lists, list.Find)
	}
	return d, nil
}

// detect returns a report from each detector that must cover the document's text.
func (s *Scanner) detect(ctx context.Context, e *examination, document *extract.Document, request Request) []detect.Report {
	reports := []detect.Report{guarded(func() detect.Report { return s.runRules(ctx, document.Text) })}
	for _, find := range s.lists {
		reports = append(reports, guarded(func() detect.Report { return find(ctx, document.Text) }))
	}

	var running sync.WaitGroup
	defer running.Wait()
	voters := make([]detect.Report, 1+len(s.classifiers))
	for i, c := range s.classifiers {
		running.Go(func() { voters[1+i] = guarded(func() detect.Report { return c.Run(ctx, document.Text) }) })
	}
	models := sync.OnceValue(func() (report detect.ModelReport) {
		if err := detect.Guard(func() error { report = s.runModels(ctx, e, document, request); return nil }); err != nil {
			report.Err = err
		}
		return report
	})
	if s.options.Review.Mode == ReviewAll {
		running.Go(func() { models() })
	}
	reviewed, local := s.runReview(ctx, e, document, request, models)
	running.Wait()
	if s.options.Review.Mode == ReviewOnly {
		return append(reports, reviewed...)
	}
	voters[0] = local
	if ensemble := s.options.Ensemble; ensemble.Combine == Agreement {
		classify.Agree(voters, ensemble.Warn, ensemble.Alone)
	}
	return slices.Concat(reports, voters, reviewed)
}

func (s *Scanner) runRules(ctx context.Context, text []byte) detect.Report {
	report := rules.Find(ctx, text, s.rules)
	if s.options.Review.Mode != ReviewOnly {
		return report
	}
	builtIn := func(hit detect.Hit) bool {
		return !slices.ContainsFunc(s.rules, func(r rules.Custom) bool { return hit.Detector == "rule:"+r.Name })
	}
	if report.Hits = slices.DeleteFunc(report.Hits, builtIn); len(report.Hits) == 0 {
		report.Score = 0
	}
	return report
}

func (s *Scanner) runModels(ctx context.Context, e *examination, document *extract.Document, request Request) detect.ModelReport {
	mode := model.Data
	switch request.As {
	case Instructions:
		mode = model.Instructions
	case Prompt, ToolCall:
		mode = model.Prompt
	case Data:
	}
	report := detect.Models(ctx, s.model, document.Text, detect.Settings{
		Mode:        mode,
		Threshold:   s.options.hitScore(),
		Thorough:    s.options.Thorough,
		KeepWindows: request.Windows,
		Progress:    request.Progress,
	})
	e.windows = windowsInInput(document, report.Windows)
	return report
}

// guarded keeps one detector's panic from losing what the others found.
func guarded(detector func() detect.Report) (report detect.Report) {
	if err := detect.Guard(func() error { report = detector(); return nil }); err != nil {
		return detect.Report{Err: err}
	}
	return report
}
