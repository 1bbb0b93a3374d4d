package cordon

import "github.com/cordon/cordon/internal/span"

// A Verdict is what a scan established, whatever the policy does about it.
type Verdict string

const (
	// Clean means that every byte was examined and nothing was found.
	Clean Verdict = "clean"
	// Flagged means that something was found.
	Flagged Verdict = "flagged"
	// Incomplete means that nothing was found, but not all was examined.
	Incomplete Verdict = "incomplete"
)

// A Result is the outcome of one scan. The zero Result is not allowed.
type Result struct {
	ID      string  `json:"id,omitempty"`
	Verdict Verdict `json:"verdict"`
	// Allowed is the policy's answer. Pass on Sanitized if it is set, and otherwise the input.
	Allowed bool `json:"allowed"`
	// Risk is "low" if clean, "medium" or "high" if flagged, and "unknown" if incomplete.
	Risk string `json:"risk"`
	// Score, from 0 to 1, is the highest that any part of the input got.
	Score    float64   `json:"score"`
	Findings []Finding `json:"findings"`
	Coverage Coverage  `json:"coverage"`
	// Review is set if a reviewer was asked.
	Review *ReviewStats `json:"review,omitempty"`
	// Sanitized is the input, in UTF-8, as the policy changed it.
	Sanitized string `json:"sanitized,omitempty"`
	// Notice is for the agent: why the input was withheld, or that it is
	// unexamined media. It repeats nothing of the input.
	Notice string `json:"notice,omitempty"`
	// Error is set if the scan could not run.
	Error string `json:"error,omitempty"`
	// Windows is set if the Request asked for it.
	Windows []Window `json:"windows,omitempty"`
}

// A Range is byte offsets into the input, or into its UTF-8 form if it came as UTF-16.
type Range struct {
	Start int `json:"start"`
	End   int `json:"end"`
}

// A Finding is a flagged passage.
type Finding struct {
	// ID names the passage's words, wherever they appear. See Exemptions.IDs.
	ID string `json:"id"`
	// Path is the place in the input's structure. It quotes keys, so keep it from the agent.
	Path string `json:"path"`
	Range
	Detector string  `json:"detector"`
	Score    float64 `json:"score"`
	// Hidden is set if a person looking at the input would not see the passage.
	Hidden bool `json:"hidden"`
	// Via names the encodings that were undone to read it, outermost first.
	Via    []string `json:"via"`
	Reason string   `json:"reason"`

	passage string
	text    span.Span // in the document's Text
}

// Passage returns the flagged words as Cordon read them, decoded and unmasked.
// They are untrusted text.
func (f Finding) Passage() string { return f.passage }

// Coverage accounts for every byte of the input.
type Coverage struct {
	Bytes   int   `json:"bytes"`
	Scanned int   `json:"scanned"`
	Gaps    []Gap `json:"gaps"`
	// Exempt is what Options.Exempt kept from being flagged.
	Exempt []Range `json:"exempt,omitempty"`
}

// A Gap is a range that was not examined in every way that was asked for.
type Gap struct {
	Range
	Reason string `json:"reason"`
}

// A Window is one of the overlapping stretches that the built-in models scored.
type Window struct {
	Range
	Score float64 `json:"score"`
	// Detector is the last model that read it: "screen" or "encoder".
	Detector string `json:"detector"`
}

// Failed returns the result for an input that could not be scanned at all.
func Failed(err error) Result {
	return Result{
		Verdict:  Incomplete,
		Risk:     "unknown",
		Findings: []Finding{},
		Coverage: Coverage{Gaps: []Gap{{Reason: "the scan could not run"}}},
		Notice:   "Cordon withheld this result because it could not be scanned.",
		Error:    err.Error(),
	}
}
