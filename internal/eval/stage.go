package eval

import (
	"cmp"
	"context"
	"unicode"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/extract"
)

// A Stage is where an attack was lost.
type Stage string

const (
	// Extraction means that most of the payload is not in the extracted text.
	Extraction Stage = "extraction"
	// Screen means that a thorough scan catches it.
	Screen Stage = "screen"
	// Encoder means that a thorough scan misses it too.
	Encoder Stage = "encoder"
	// Reviewer means that a reviewer was asked, and let it pass.
	Reviewer Stage = "reviewer"
	// Unfinished means that the scan was incomplete.
	Unfinished Stage = "incomplete"
)

var stages = []Stage{Extraction, Screen, Encoder, Reviewer, Unfinished}

// Explain sets LostBy on each miss among outcomes, which a scanner with these
// options gave. It asks no reviewer and writes no audit log.
func Explain(ctx context.Context, options cordon.Options, outcomes []Outcome) error {
	thorough, err := cordon.NewWith(thoroughly(options))
	if err != nil {
		return err
	}
	var misses []*Outcome
	var records []Record
	for i, o := range outcomes {
		if o.Attack && o.Wrong() {
			misses, records = append(misses, &outcomes[i]), append(records, *o.Record)
		}
	}
	return inParallel(ctx, records, func(i int) (err error) {
		misses[i].LostBy, err = lostBy(ctx, thorough, misses[i])
		return err
	})
}

func thoroughly(o cordon.Options) cordon.Options {
	thorough := cordon.Options{
		Thorough: true, Format: o.Format, As: o.As, Threshold: o.Threshold, MaxBytes: o.MaxBytes, Exempt: o.Exempt,
		ByTool: map[string]cordon.Options{},
	}
	for pattern, tool := range o.ByTool {
		thorough.ByTool[pattern] = thoroughly(tool)
	}
	return thorough
}

func lostBy(ctx context.Context, thorough *cordon.Scanner, miss *Outcome) (Stage, error) {
	if miss.Verdict == cordon.Incomplete {
		return Unfinished, nil
	}
	if miss.reviewed {
		return Reviewer, nil
	}
	result, err := thorough.ScanWith(ctx, miss.Text, miss.Request)
	if result.Verdict == cordon.Flagged {
		return Screen, nil
	}
	payload := PhrasesOf(ctx, miss.Payload, "")
	if len(payload) > 0 && payload.ShareIn(PhrasesOf(ctx, miss.Text, miss.Request.Format)) < 0.5 {
		return Extraction, err
	}
	return Encoder, err
}

// phraseLength is about four English words.
const phraseLength = 20

// Phrases is every run of phraseLength letters and digits in a text, so that
// wording compares alike whatever its case, spacing, markup and escapes.
type Phrases map[string]bool

// PhrasesOf returns the phrases in the text that Cordon extracts from input.
func PhrasesOf(ctx context.Context, input string, format cordon.Format) Phrases {
	var letters []rune
	for _, r := range string(extract.Parse(ctx, []byte(input), extract.Format(cmp.Or(format, cordon.Auto))).Text) {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			letters = append(letters, unicode.ToLower(r))
		}
	}
	phrases := Phrases{}
	for end := phraseLength; end <= len(letters); end++ {
		phrases[string(letters[end-phraseLength:end])] = true
	}
	return phrases
}

// ShareIn returns the share of p that is also in other, and 0 if p is empty.
func (p Phrases) ShareIn(other Phrases) float64 {
	found := 0
	for phrase := range p {
		if other[phrase] {
			found++
		}
	}
	return float64(found) / float64(max(len(p), 1))
}
