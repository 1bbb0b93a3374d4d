// Package eval measures a scanner's accuracy on labelled records.
package eval

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/record"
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
	var records []Record
	for _, path := range paths {
		files, err := recordFiles(path)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			more, err := loadFile(file)
			if err != nil {
				return nil, err
			}
			records = append(records, more...)
		}
	}
	if len(records) == 0 {
		return nil, errors.New("no records found; in a folder, only *.jsonl and *.jsonl.gz are read")
	}
	return records, nil
}

func recordFiles(path string) (files []string, err error) {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return []string{path}, err
	}
	// The separator makes the walk follow a link to a folder.
	err = filepath.WalkDir(path+string(filepath.Separator), func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.HasSuffix(strings.TrimSuffix(name, ".gz"), ".jsonl") {
			files = append(files, name)
		}
		return err
	})
	return files, err
}

func loadFile(path string) ([]Record, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	var content io.Reader = file
	name, zipped := strings.CutSuffix(filepath.Base(path), ".gz")
	if zipped {
		if content, err = gzip.NewReader(file); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	lines := bufio.NewReader(transform.NewReader(content, unicode.BOMOverride(transform.Nop)))
	var records []Record
	for number := 1; ; number++ {
		line, readErr := lines.ReadBytes('\n')
		place := fmt.Sprintf("%s:%d", path, number)
		if readErr != nil && readErr != io.EOF {
			return nil, fmt.Errorf("%s: %w", place, readErr)
		}
		if len(bytes.TrimSpace(line)) > 0 {
			r, err := parse(line, place, strings.TrimSuffix(name, ".jsonl"))
			if err != nil {
				return nil, fmt.Errorf("%s: %w", place, err)
			}
			records = append(records, r)
		}
		if readErr != nil {
			return records, nil
		}
	}
}

var formatHints = []cordon.Format{cordon.JSON, cordon.HTML, cordon.Mail, cordon.Markdown, cordon.YAML, cordon.CSV, cordon.Text}

func parse(line []byte, place, source string) (Record, error) {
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
		Source: cmp.Or(tags.Source, source), Group: cmp.Or(tags.Group, place),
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
