package cordon

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"time"

	"github.com/cordon/cordon/internal/extract"
	"github.com/cordon/cordon/internal/rules"
)

// Options configures a Scanner. The zero value of every field is its safe default.
type Options struct {
	// Format and As apply to inputs whose Request does not say.
	Format Format
	As     As
	// Thorough gives the encoder every window, not only those that the screen nominates.
	Thorough bool
	// Threshold is the score from which a passage is flagged. The default is 0.5.
	Threshold float64
	// MaxBytes is the size past which an input is Incomplete. The default is DefaultMaxBytes.
	MaxBytes int
	// Timeout bounds a whole scan, review included. The default grows with the input.
	Timeout time.Duration

	// OnFlag is Block, Redact, Annotate or Log.
	OnFlag Action
	// OnIncomplete is Block or Allow.
	OnIncomplete Action
	// OnMedia, for images and audio, is Allow or Block.
	OnMedia Action
	// Datamark makes Annotate also put a mark between the words.
	Datamark bool
	// StripHidden removes from HTML what a person would not see, flagged or not.
	StripHidden bool

	// Rules flag what they match, beside the built-in detectors.
	Rules []Rule
	// Exempt is text that is never flagged.
	Exempt Exemptions
	// Canaries are tokens that must not appear, in any spacing or encoding. See NewCanary.
	Canaries []string
	// BlockedHosts are host names that must not appear, nor their subdomains.
	BlockedHosts []string

	// Classifiers are outside models that read everything too, as Ensemble says.
	Classifiers []Classifier
	Ensemble    EnsembleOptions
	// Review adds a language model's judgement.
	Review ReviewOptions

	// ByTool gives other Options, in full, to tools whose name matches a pattern
	// of path.Match. An exact name wins, then the longest pattern.
	ByTool map[string]Options
	// Audit receives a line of JSON for each decision, with no scanned text.
	// An input whose decision cannot be written is not allowed.
	Audit io.Writer
}

// DefaultMaxBytes is the default of Options.MaxBytes.
const DefaultMaxBytes = 64 << 20

// largestMaxBytes keeps offsets, decoded views included, within 32 bits.
const largestMaxBytes = 512 << 20

// Format is a hint at how to read an input. It never narrows what is read.
type Format string

// The formats. The default is Auto. Each is its name in lower case, except that Mail is "eml".
const (
	Auto     = Format(extract.Auto)
	JSON     = Format(extract.JSON)
	HTML     = Format(extract.HTML)
	Mail     = Format(extract.Mail)
	Markdown = Format(extract.Markdown)
	YAML     = Format(extract.YAML)
	CSV      = Format(extract.CSV)
	Text     = Format(extract.Text)
)

// As is the part that an input plays for the agent.
type As string

const (
	// Data should not instruct the agent at all. It is the default.
	Data As = "data"
	// Instructions, such as tool descriptions and skills, are meant to instruct.
	// They are flagged if they override, conceal, or reach for secrets or unrelated tools.
	Instructions As = "instructions"
	// Prompt is a user's message.
	Prompt As = "prompt"
	// ToolCall is a call that the agent proposes. A reviewer judges it against Request.Context.
	ToolCall As = "call"
)

// An Action is what a policy does with an input.
type Action string

const (
	// Block withholds the input.
	Block Action = "block"
	// Allow lets it through.
	Allow Action = "allow"
	// Redact removes the flagged passages, and blocks if a second scan finds more.
	Redact Action = "redact"
	// Annotate lets it through inside a boundary that its text cannot forge.
	Annotate Action = "annotate"
	// Log lets it through unchanged, for trying Cordon on live traffic.
	Log Action = "log"
)

// A Rule flags unmasked text that matches Pattern, a regular expression in Go's syntax.
type Rule struct {
	Name    string
	Pattern string
}

// complete fills in the defaults and checks the rest.
func (o *Options) complete() error {
	o.Threshold = cmp.Or(o.Threshold, 0.5)
	o.MaxBytes = cmp.Or(o.MaxBytes, DefaultMaxBytes)
	return errors.Join(
		chooseFormat(&o.Format),
		chooseAs(&o.As),
		choose("on-flag", &o.OnFlag, Block, Redact, Annotate, Log),
		choose("on-incomplete", &o.OnIncomplete, Block, Allow),
		choose("on-media", &o.OnMedia, Allow, Block),
		require(o.Threshold >= 0.001 && o.Threshold < 1, "threshold must be from 0.001 to below 1"),
		require(o.MaxBytes > 0 && o.MaxBytes <= largestMaxBytes, "max-bytes must be from 1 byte to 512 MiB"),
		require(o.Timeout >= 0, "timeout must not be negative"),
		o.Review.complete(),
		o.completeEnsemble(),
	)
}

func (o *Options) completeRequest(r *Request) error {
	r.Format, r.As = cmp.Or(r.Format, o.Format), cmp.Or(r.As, o.As)
	return errors.Join(chooseFormat(&r.Format), chooseAs(&r.As), choose("media", &r.Media, "", "image", "audio"))
}

// timeoutFor allows for a processor many times slower than a current one.
func (o *Options) timeoutFor(size int) time.Duration {
	bytesPerSecond := 20_000
	if o.Thorough || len(o.Classifiers) > 0 {
		bytesPerSecond = 500
	}
	return time.Minute + time.Duration(size/bytesPerSecond)*time.Second + o.Review.timeFor(size)
}

func chooseFormat(f *Format) error {
	return choose("format", f, Auto, JSON, HTML, Mail, Markdown, YAML, CSV, Text)
}

func chooseAs(as *As) error { return choose("as", as, Data, Instructions, Prompt, ToolCall) }

// choose sets an empty option to the first of its values, and checks any other.
func choose[T ~string](name string, option *T, values ...T) error {
	if *option = cmp.Or(*option, values[0]); !slices.Contains(values, *option) {
		return fmt.Errorf("%s must be one of %v", name, slices.Clone(values))
	}
	return nil
}

func require(holds bool, message string) error {
	if holds {
		return nil
	}
	return errors.New(message)
}

func compileRules(list []Rule) ([]rules.Custom, error) {
	var compiled []rules.Custom
	for i, rule := range list {
		name := cmp.Or(rule.Name, fmt.Sprint(i+1))
		pattern, err := regexp.Compile(rule.Pattern)
		if err != nil {
			return nil, fmt.Errorf("rule %s: %w", name, err)
		}
		if pattern.MatchString("") {
			return nil, fmt.Errorf("rule %s matches empty text", name)
		}
		compiled = append(compiled, rules.Custom{Name: name, Pattern: pattern})
	}
	return compiled, nil
}
