package hook

import (
	"context"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/span"
)

// A response is what a tool returned, split into what the scanner takes.
type response struct {
	// text is all but the media, whose strings are left empty if it is JSON.
	text   string
	isJSON bool
	media  []medium
}

// A medium is the content of a block that the host hands to the model as bytes.
type medium struct {
	// index counts among the response's strings.
	index int
	data  []byte
}

func jsonResponse(raw string) *response {
	r := &response{text: raw, isJSON: true}
	starts := map[int]bool{}
	for _, value := range mediaStrings(gjson.Parse(raw)) {
		starts[value.Index] = true
	}
	if len(starts) == 0 {
		return r
	}
	r.text = replaceStrings(raw, func(i int, s jsonString) (string, bool) {
		if !starts[s.Start] {
			return "", false
		}
		prefix, encoded := "", s.value // a data URL's prefix stays in the text
		if before, after, ok := strings.Cut(encoded, ";base64,"); ok {
			prefix, encoded = before+";base64,", after
		}
		data, err := base64.StdEncoding.DecodeString(encoded)
		if err != nil { // then it is text
			return "", false
		}
		r.media = append(r.media, medium{i, data})
		return prefix, true
	})
	return r
}

// mediaStrings looks only where hosts do. Base64 anywhere else reaches the model as text.
func mediaStrings(root gjson.Result) []gjson.Result {
	found := []gjson.Result{root.Get("file.base64")}
	if root.Get("isImage").Bool() {
		found = append(found, root.Get("stdout"))
	}
	for _, cell := range root.Get("file.cells").Array() {
		for _, output := range cell.Get("outputs").Array() {
			found = append(found, output.Get("image.image_data"))
		}
	}
	for _, page := range root.Get("pages").Array() {
		found = append(found, page.Get("base64"))
	}
	for _, part := range root.Get("llmContent").Array() {
		found = append(found, part.Get("inlineData.data"))
	}
	for _, block := range slices.Concat(root.Array(), root.Get("content").Array()) {
		switch block.Get("type").Str {
		case "image", "audio", "document":
			found = append(found, block.Get("data"))
			if block.Get("source.type").Str == "base64" {
				found = append(found, block.Get("source.data"))
			}
		case "resource":
			found = append(found, block.Get("resource.blob"))
		case "input_image":
			found = append(found, block.Get("image_url"))
		}
	}
	return slices.DeleteFunc(found, func(value gjson.Result) bool { return value.Str == "" })
}

// json returns the scanned text if it is JSON.
func (r *response) json() string {
	if r.isJSON {
		return r.text
	}
	return ""
}

// obey scans the media, and joins those results with the text's.
func (r *response) obey(ctx context.Context, scanner *cordon.Scanner, text cordon.Result, request cordon.Request) (outcome, error) {
	if !text.Allowed {
		return withhold(text.Notice), nil
	}
	o, changed, media := outcome{notice: text.Notice}, text.Sanitized != "", map[int]medium{}
	for _, m := range r.media {
		result, err := scanner.ScanWith(ctx, m.data, request)
		if err != nil || !result.Allowed {
			return withhold(result.Notice), err
		}
		if result.Notice != "" {
			o.notice = result.Notice
		}
		if result.Sanitized != "" {
			m.data, changed = []byte(result.Sanitized), true
		}
		media[m.index] = m
	}
	if !changed {
		return o, nil
	}
	shaped, ok := r.reshape(text)
	if !ok {
		o.text = text.Sanitized
		return o, nil
	}
	o.rewritten = replaceStrings(shaped, func(i int, s jsonString) (string, bool) {
		m, ok := media[i]
		return s.value + base64.StdEncoding.EncodeToString(m.data), ok
	})
	return o, nil
}

// ranges are in order and do not overlap.
type ranges []span.Span

func flaggedRanges(result cordon.Result) ranges {
	var spans []span.Span
	for _, f := range result.Findings {
		spans = append(spans, span.Span(f.Range))
	}
	return span.Merge(spans)
}

func (r ranges) touch(s span.Span) bool {
	i, _ := slices.BinarySearchFunc(r, s.Start+1, func(other span.Span, end int) int { return other.End - end })
	return i < len(r) && r[i].Start < s.End
}

func place(value gjson.Result) span.Span {
	return span.Span{Start: value.Index, End: value.Index + len(value.Raw)}
}
