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
	// kind is for Request.Media.
	kind string
}

func jsonResponse(raw string) *response {
	r := &response{text: raw, isJSON: true}
	kinds := mediaStrings(gjson.Parse(raw))
	if len(kinds) == 0 {
		return r
	}
	r.text = replaceStrings(raw, func(i int, s jsonString) (string, bool) {
		kind, isMedium := kinds[s.Start]
		if !isMedium {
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
		r.media = append(r.media, medium{i, data, kind})
		return prefix, true
	})
	return r
}

// mediaStrings returns the kind of each medium, by its string's offset. It looks
// only where hosts do: base64 anywhere else reaches the model as text.
func mediaStrings(root gjson.Result) map[int]string {
	kinds := map[int]string{}
	note := func(value gjson.Result, blockOrMIMEType string) {
		kind, _, _ := strings.Cut(strings.TrimPrefix(blockOrMIMEType, "input_"), "/")
		if kind != "image" && kind != "audio" {
			kind = ""
		}
		if value.Str != "" {
			kinds[value.Index] = kind
		}
	}
	note(root.Get("file.base64"), root.Get("type").Str)
	if root.Get("isImage").Bool() {
		note(root.Get("stdout"), "image")
	}
	for _, cell := range root.Get("file.cells").Array() {
		for _, output := range cell.Get("outputs").Array() {
			note(output.Get("image.image_data"), "image")
		}
	}
	for _, page := range root.Get("pages").Array() {
		note(page.Get("base64"), "image")
	}
	for _, part := range root.Get("llmContent").Array() {
		note(part.Get("inlineData.data"), part.Get("inlineData.mimeType").Str)
	}
	for _, block := range slices.Concat(root.Array(), root.Get("content").Array()) {
		switch kind := block.Get("type").Str; kind {
		case "image", "audio", "document":
			note(block.Get("data"), kind)
			if block.Get("source.type").Str == "base64" {
				note(block.Get("source.data"), kind)
			}
		case "resource":
			note(block.Get("resource.blob"), kind)
		case "input_image":
			note(block.Get("image_url"), kind)
		}
	}
	return kinds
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
	o, changed, media := outcome{notice: text.Notice, found: text.Findings}, text.Sanitized != "", map[int]medium{}
	for _, m := range r.media {
		request.Media = m.kind
		result, err := scanner.ScanWith(ctx, m.data, request)
		if err != nil || !result.Allowed {
			return withhold(result.Notice), err
		}
		if o.found = append(o.found, result.Findings...); result.Notice != "" {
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
	o.withoutMedia = shaped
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
