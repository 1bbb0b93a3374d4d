package mcpjudge

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json/jsontext"
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/mcpwire"
)

// An inspection puts the parts of one message through the scanner. Its errors are notices.
type inspection struct {
	scanner *cordon.Scanner
	request cordon.Request
	// notices are about what was let through unread.
	notices []string
	// unfitted is the scanner's answer if that was not JSON, and could not be fitted into the message.
	unfitted string
}

func (j *Judge) inspection(request cordon.Request) *inspection {
	return &inspection{scanner: j.scanner, request: request}
}

func (in *inspection) scan(ctx context.Context, input string, request cordon.Request) (cordon.Result, error) {
	result, _ := in.scanner.ScanWith(ctx, input, request) // the result carries the error
	if !result.Allowed {
		return result, notice(result.Notice)
	}
	if result.Notice != "" && !slices.Contains(in.notices, result.Notice) {
		in.notices = append(in.notices, result.Notice)
	}
	return result, nil
}

// text judges data of any format.
func (in *inspection) text(ctx context.Context, text string) (string, error) {
	result, err := in.scan(ctx, text, cordon.Request{Tool: in.request.Tool})
	if err != nil {
		return "", err
	}
	return cmp.Or(result.Sanitized, text), nil
}

// json judges valid JSON, and returns it as the policy leaves it.
func (in *inspection) json(ctx context.Context, value string) (string, error) {
	return in.nested(ctx, value, in.request, 0)
}

// nested scans each part by itself, and all the rest as one input.
func (in *inspection) nested(ctx context.Context, value string, request cordon.Request, depth int) (string, error) {
	parts := findParts(gjson.Parse(value), request.As, depth)
	edits, blanks := make([]mcpwire.Edit, len(parts)), make([]mcpwire.Edit, len(parts))
	changed := false
	for i, p := range parts {
		judged, err := in.part(ctx, p)
		if err != nil {
			return "", err
		}
		edits[i].New, blanks[i] = judged, mcpwire.Edit{Old: p.value, New: p.blank()}
		changed = changed || judged != p.value.Raw
	}
	rest := mcpwire.Apply(value, blanks...)
	judged, err := in.document(ctx, rest, request)
	switch {
	case err != nil:
		return "", err
	case !changed && judged == rest:
		return value, nil
	}
	places := findParts(gjson.Parse(judged), request.As, depth)
	if len(places) != len(parts) || requestState(judged) != requestState(value) {
		return "", errUnfit
	}
	for i, place := range places {
		edits[i].Old = place.value
	}
	return mcpwire.Apply(judged, edits...), nil
}

// requestState returns what the client must send back to the server as it came.
func requestState(result string) string {
	return mcpwire.Member(gjson.Parse(result), "requestState").Raw
}

func (in *inspection) part(ctx context.Context, p part) (string, error) {
	if !p.encoded() {
		return in.nested(ctx, p.value.Raw, cordon.Request{Tool: in.request.Tool, As: p.as}, p.depth)
	}
	// Lenient decoders disagree on anything else, so the client might read what was not scanned.
	decoded, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(p.value.Str, "=\r\n"))
	if err != nil {
		return "", errBase64
	}
	result, err := in.scan(ctx, string(decoded), cordon.Request{Tool: in.request.Tool, Media: p.media})
	if err != nil || result.Sanitized == "" {
		return p.value.Raw, err
	}
	return `"` + base64.StdEncoding.EncodeToString([]byte(result.Sanitized)) + `"`, nil
}

func (in *inspection) document(ctx context.Context, value string, request cordon.Request) (string, error) {
	request.Format = cordon.JSON
	result, err := in.scan(ctx, value, request)
	if joined, decides := ScanJoined(ctx, in.scanner, value, result, request); decides && !joined.Allowed {
		return "", notice(joined.Notice)
	} else if decides && joined.Sanitized != "" {
		in.unfitted = joined.Sanitized
		return "", errUnfit
	}
	if err != nil || result.Sanitized == "" {
		return value, err
	}
	if sanitized := strings.TrimSpace(result.Sanitized); mcpwire.Valid(sanitized) && sanitized[0] == strings.TrimSpace(value)[0] {
		return sanitized, nil
	}
	request.Format = ""
	judged, err := in.stringByString(ctx, value, result.Findings, request)
	if errors.Is(err, errUnfit) {
		in.unfitted = result.Sanitized
	}
	return judged, err
}

// stringByString applies a policy whose answer is not JSON, such as annotate,
// to each string that holds a finding, so that the message keeps its shape.
func (in *inspection) stringByString(ctx context.Context, value string, findings []cordon.Finding, request cordon.Request) (string, error) {
	var edits []mcpwire.Edit
	decoder := jsontext.NewDecoder(strings.NewReader(value), jsontext.AllowInvalidUTF8(true))
	for len(findings) > 0 {
		if decoder.PeekKind() != '"' {
			if _, err := decoder.ReadToken(); err != nil {
				return "", errUnfit
			}
			continue
		}
		quoted, err := decoder.ReadValue()
		end := int(decoder.InputOffset())
		if err == nil && end <= findings[0].Start {
			continue
		}
		if container, read := decoder.StackIndex(decoder.StackDepth()); err != nil || container == '{' && read%2 == 1 {
			return "", errUnfit // a key
		}
		text := gjson.ParseBytes(quoted)
		text.Index = end - len(quoted)
		result, err := in.scan(ctx, text.Str, request)
		if err != nil || result.Sanitized == "" {
			return "", cmp.Or[error](err, errUnfit)
		}
		edits = append(edits, mcpwire.Edit{Old: text, New: mcpwire.Quote(result.Sanitized)})
		for len(findings) > 0 && findings[0].Start < end {
			if findings[0].Start < text.Index || findings[0].End > end {
				return "", errUnfit
			}
			findings = findings[1:]
		}
	}
	if len(edits) == 0 {
		return "", errUnfit
	}
	return mcpwire.Apply(value, edits...), nil
}
