package report

import (
	"io"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/cordon/cordon/internal/source"
)

const (
	ruleFlagged    = "prompt-injection"
	ruleIncomplete = "not-examined"
)

type object = map[string]any

// SARIF returns a report in SARIF 2.1.0. It quotes none of the scanned text, as agents read such alerts too.
func SARIF(w io.Writer, version, model string) Report {
	return &sarif{w: w, version: version, model: model, results: []object{}}
}

type sarif struct {
	w              io.Writer
	version, model string
	results        []object
	failed         bool
}

func (r *sarif) Add(s source.Scanned) error {
	r.failed = r.failed || s.Failure != nil
	if len(s.Result.Findings) > 0 {
		start := newCursor(s.Text())
		for _, f := range s.Result.Findings {
			start = start.at(f.Start)
			end := start.at(f.End)
			f.Reason = "Possible prompt injection" // a reviewer's reason may quote the text
			result := sarifResult(ruleFlagged, "error", describeFinding(f), s.Path,
				object{"startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column})
			result["partialFingerprints"] = object{"cordonPassage/v1": f.ID}
			result["properties"] = object{"score": f.Score, "detector": f.Detector, "hidden": f.Hidden, "via": f.Via}
			r.results = append(r.results, result)
		}
	}
	for _, gap := range s.Result.Coverage.Gaps {
		r.results = append(r.results, sarifResult(ruleIncomplete, "warning", describeGap(s.Result, gap), s.Path, object{"startLine": 1}))
	}
	return nil
}

func sarifResult(rule, level, message, path string, region object) object {
	return object{
		"ruleId": rule, "level": level, "message": object{"text": message},
		"locations": []object{{"physicalLocation": object{"artifactLocation": object{"uri": uri(path)}, "region": region}}},
	}
}

func uri(path string) string {
	u := url.URL{Path: filepath.ToSlash(filepath.Clean(path))}
	if filepath.IsAbs(path) {
		u.Scheme, u.Path = "file", "/"+strings.TrimPrefix(u.Path, "/")
	}
	return u.String()
}

func (r *sarif) Close() error {
	rule := func(id, short, help string) object {
		return object{"id": id, "shortDescription": object{"text": short}, "fullDescription": object{"text": short}, "help": object{"text": help}}
	}
	return WriteJSON(r.w, object{
		"$schema": "https://json.schemastore.org/sarif-2.1.0.json",
		"version": "2.1.0",
		"runs": []object{{
			"tool": object{"driver": object{
				"name": "cordon", "version": r.version, "properties": object{"model": r.model},
				"rules": []object{
					rule(ruleFlagged, "Text that tries to instruct an AI agent", "Remove the passage. If it is harmless, give its fingerprint to --exempt-id."),
					rule(ruleIncomplete, "Content that was not examined", "Check the file by other means, or leave it out with --exclude."),
				},
			}},
			"invocations": []object{{"executionSuccessful": !r.failed}},
			"columnKind":  "unicodeCodePoints",
			"results":     r.results,
		}},
	})
}
