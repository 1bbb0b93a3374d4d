package mcpjudge

import (
	"cmp"
	"context"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/mcpwire"
)

// ScanJoined scans the text blocks of a JSON value as the model reads them: one after another, without
// the keys between, which can hide a sentence that is cut across them. first is the value's own result.
// If decides is set, joined takes its place, and joined.Sanitized is plain text.
func ScanJoined(ctx context.Context, scanner *cordon.Scanner, value string, first cordon.Result, request cordon.Request) (joined cordon.Result, decides bool) {
	passesFlagged := first.Verdict == cordon.Flagged && !mcpwire.Valid(first.Sanitized)
	if !first.Allowed || passesFlagged || len(first.Coverage.Exempt) > 0 { // joined text has no paths to be exempt by
		return joined, false
	}
	texts := blockTexts(gjson.Parse(cmp.Or(first.Sanitized, value)), 0)
	if len(texts) < 2 {
		return joined, false
	}
	request.Format = ""
	joined, _ = scanner.ScanWith(ctx, strings.Join(texts, "\n"), request) // the result carries the error
	return joined, !joined.Allowed || joined.Verdict == cordon.Flagged
}

func blockTexts(value gjson.Result, depth int) (texts []string) {
	if depth++; depth > maxPartDepth {
		return nil
	}
	if value.IsArray() {
		for _, element := range value.ForEach {
			texts = append(texts, blockTexts(element, depth)...)
		}
	}
	for key, member := range mcpwire.Members(value) {
		if key == "text" && member.Str != "" {
			texts = append(texts, member.Str)
		} else if holdsBlocks[fold(key)] || key == "llmContent" { // Gemini CLI's name for content
			texts = append(texts, blockTexts(member, depth)...)
		}
	}
	return texts
}
