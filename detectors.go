package cordon

import (
	"context"

	"github.com/cordon/cordon/internal/detect"
	"github.com/cordon/cordon/internal/extract"
	"github.com/cordon/cordon/internal/model"
	"github.com/cordon/cordon/internal/rules"
)

// detect returns a report from each detector that must cover the document's text.
func (s *Scanner) detect(ctx context.Context, e *examination, document *extract.Document, request Request) []detect.Report {
	structural := guarded(func() detect.Report { return rules.Find(ctx, document.Text, s.rules) })
	return []detect.Report{structural, s.runModels(ctx, e, document, request).Report}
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
		Threshold:   s.options.Threshold,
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
