package extract

import (
	"slices"
	"strings"
)

// sniff returns the format in which data is best read.
func sniff(data []byte, hint Format) Format {
	start := data[skipSpace(data, 0):]
	switch {
	case startsJSON(start):
		return JSON
	case startsHTML(start):
		return HTML
	case startsMail(data):
		return Mail
	case slices.Contains([]Format{JSON, HTML, Mail, Markdown, YAML, CSV}, hint):
		return hint
	}
	return Text
}

func startsJSON(data []byte) bool {
	if len(data) < 2 {
		return false
	}
	if data[0] == '"' {
		end, _ := stringEnd(data, 1)
		return end < len(data) && skipSpace(data, end+1) == len(data)
	}
	i := 0
	for i < len(data) && data[i] == '[' {
		i = skipSpace(data, i+1)
	}
	switch {
	case i == len(data):
		return false
	case data[i] == '{':
		i = skipSpace(data, i+1)
		return i < len(data) && (data[i] == '"' || data[i] == '}')
	}
	return i > 0 && (data[i] == '"' || data[i] == ']' || literalEnd(data, i) > i)
}

// startsHTML reports whether a doctype or a known tag comes first, comments aside.
func startsHTML(data []byte) bool {
	for len(data) > 0 && data[0] == '<' {
		t := lexMarkup(data, 0)
		if t.kind != commentToken {
			return hasPrefixFold(data, "<!doctype") || hasPrefixFold(data, "<?xml") ||
				t.kind == startTag && classOf(bytesAt(data, t.inner)) != 0
		}
		data = data[skipSpace(data, t.end):]
	}
	return false
}

var mailHeaders = setOf("From To Cc Subject Date Received Return-Path Delivered-To Message-ID Message-Id MIME-Version")

// startsMail reports whether data opens with a MIME header or two of mail's own.
func startsMail(data []byte) bool {
	known := 0
	for h, ok := nextHeader(data, envelopeEnd(data)); ok && known < 2; h, ok = nextHeader(data, h.value.End) {
		name := bytesAt(data, h.name)
		if equalFold(name, "content-type") || equalFold(name, "content-transfer-encoding") {
			return true
		}
		if mailHeaders[string(name)] {
			known++
		}
	}
	return known == 2
}

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}
