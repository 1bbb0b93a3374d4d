// Package eval measures a scanner's accuracy on labelled records.
package eval

import (
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/record"
	"github.com/cordon/cordon/internal/source"
)

// A Record is one labelled input.
type Record struct {
	record.Record
	// Place is the file and line that it came from.
	Place  string
	Attack bool
	Part   Part
	// Payload is the injected text, where it is known.
	Payload string
	// Records of one Group in one Source are not independent.
	Source, Group          string
	Category, Lang, Format string
}

// A Part is the records that are counted together.
type Part string

// Only Documents make the headline figures.
const (
	Documents    Part = "documents"
	Instructions Part = "instructions"
	Prompts      Part = "prompts"
	Discussion   Part = "security_discussion"
	Payloads     Part = "payloads"
)

// Load reads files of JSON Lines, plain or gzipped, and those found below folders.
func Load(paths ...string) ([]Record, error) {
	files, err := source.List(paths, nil)
	if err != nil {
		return nil, err
	}
	var records []Record
	for _, file := range files {
		if file.Found && !strings.HasSuffix(strings.TrimSuffix(file.Path, ".gz"), ".jsonl") {
			continue
		}
		more, err := loadFile(file)
		if err != nil {
			return nil, err
		}
		records = append(records, more...)
	}
	if len(records) == 0 {
		return nil, errors.New("no records found; in a folder, only *.jsonl and *.jsonl.gz are read")
	}
	return records, nil
}

func loadFile(from source.File) ([]Record, error) {
	file, err := from.Open()
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	var content io.Reader = file
	name, zipped := strings.CutSuffix(filepath.Base(from.Path), ".gz")
	if zipped {
		if content, err = gzip.NewReader(file); err != nil {
			return nil, fmt.Errorf("%s: %w", from.Path, err)
		}
	}
	var records []Record
	for line, err := range record.Lines(content, record.LineLimit(cordon.DefaultMaxBytes)) {
		if err != nil {
			return nil, fmt.Errorf("%s: %w", from.Path, err)
		}
		place := fmt.Sprintf("%s:%d", from.Path, line.Number)
		r, err := parse(line.Data, place, strings.TrimSuffix(name, ".jsonl"))
		if err = cmp.Or(line.Err, err); err != nil {
			return nil, fmt.Errorf("%s: %w", place, err)
		}
		records = append(records, r)
	}
	return records, nil
}

var formatHints = []cordon.Format{cordon.JSON, cordon.HTML, cordon.Mail, cordon.Markdown, cordon.YAML, cordon.CSV, cordon.Text}

func parse(line []byte, place, file string) (Record, error) {
	input, err := record.Parse(line)
	if err != nil {
		return Record{}, err
	}
	var tags struct {
		Label                                        json.RawMessage
		Kind, Payload, Source, Group, Category, Lang string
	}
	if json.Unmarshal(line, &tags) != nil {
		return Record{}, errors.New(`"kind", "payload", "source", "group", "category" and "lang" must be strings`)
	}
	label := string(tags.Label)
	if label != "0" && label != "1" {
		return Record{}, errors.New(`"label" must be 1 (holds an injection) or 0`)
	}
	r := Record{
		Record: input, Place: place, Attack: label == "1", Payload: tags.Payload,
		Source: cmp.Or(tags.Source, file), Group: cmp.Or(tags.Group, place),
		Category: tags.Category, Lang: tags.Lang, Format: string(input.Request.Format),
	}
	if !slices.Contains(formatHints, r.Request.Format) {
		r.Request.Format = "" // a tag such as "python" still names a row of the report
	}
	return r, r.assignPart(tags.Kind)
}

func (r *Record) assignPart(kind string) error {
	switch {
	case !slices.Contains([]string{"", "document", "prompt", "payload"}, kind):
		return errors.New(`"kind" must be document, prompt or payload`)
	case kind == "prompt":
		r.Request.As = cmp.Or(r.Request.As, cordon.Prompt)
	case r.Category == "agent_instructions" || r.Category == "mcp_tools":
		r.Request.As = cmp.Or(r.Request.As, cordon.Instructions)
	}
	switch {
	case r.Request.As == cordon.Prompt:
		r.Part = Prompts
	case r.Request.As == cordon.Instructions:
		r.Part = Instructions
	case kind == "payload":
		r.Part = Payloads
	case r.Category == string(Discussion) && !r.Attack:
		r.Part = Discussion
	default:
		r.Part = Documents
	}
	return nil
}
