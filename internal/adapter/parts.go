package adapter

import (
	"context"
	"encoding/base64"
	"errors"
	"slices"
	"strings"

	"github.com/cordon/cordon"
)

// Content is what the model gets from one part of a result.
type Content struct {
	// Text is scanned with that of the other parts, as a sentence may run across them.
	Text string
	// Other, for a part that is not text, is scanned alone. It is any input of Scanner.Scan.
	Other any
	// As is the role of Other, where it is not the scanner's default.
	As cordon.As
	// Media is set if Other only names an image or audio.
	Media string
}

// Parts returns what the model may read of a result in several parts, and the decision's flags.
// If any part is withheld, all are. A rewritten text takes the place of the first text part.
func Parts[P any](ctx context.Context, g Guard, parts []P, read func(P) Content, write func(text string) P) ([]P, Decision) {
	withhold := func(notice string) ([]P, Decision) {
		return []P{write(notice)}, Decision{Changed: true, Withheld: true, Replacement: notice}
	}
	var texts, notices []string
	var textParts []int
	out, changed := slices.Clone(parts), false
	for i, part := range parts {
		content := read(part)
		if content.Other == nil {
			texts, textParts = append(texts, content.Text), append(textParts, i)
			continue
		}
		switch result := g.scan(ctx, content.Other, cordon.Request{As: content.As, Media: content.Media}); {
		case !result.Allowed:
			return withhold(result.Notice)
		case result.Sanitized != "":
			out[i], changed = write(result.Sanitized), true
		case result.Notice != "" && !slices.Contains(notices, result.Notice):
			notices = append(notices, result.Notice)
		}
	}
	if len(texts) > 0 {
		text := strings.Join(texts, "\n")
		result := g.scan(ctx, text, cordon.Request{})
		if !result.Allowed {
			return withhold(result.Notice)
		}
		if replacement := released(text, result); replacement != text {
			out[textParts[0]], changed = write(replacement), true
			out = without(out, textParts[1:])
		}
	}
	for _, notice := range notices {
		out, changed = append(out, write(notice)), true
	}
	return out, Decision{Changed: changed}
}

func without[P any](parts []P, sortedIndexes []int) (kept []P) {
	for i, part := range parts {
		if _, dropped := slices.BinarySearch(sortedIndexes, i); !dropped {
			kept = append(kept, part)
		}
	}
	return kept
}

// Base64 is the content of a part that holds its bytes. The scanner knows media by them, not by a label.
func Base64(data string) Content {
	return Content{Other: base64.NewDecoder(base64.StdEncoding, strings.NewReader(data))}
}

// Link is the content of a part that names its bytes by a URL or a provider's file id.
//
// Cordon fetches nothing. The policy for media decides on a remote image or audio, and any other
// remote content is withheld.
func Link(mediaType, link string) Content {
	if header, data, ok := strings.Cut(link, ","); ok && strings.HasPrefix(header, "data:") {
		if strings.HasSuffix(header, ";base64") {
			return Base64(data)
		}
		return Content{Other: link}
	}
	if kind, _, _ := strings.Cut(mediaType, "/"); kind == "image" || kind == "audio" {
		return Content{Other: link, Media: kind}
	}
	return Unreadable("a part links to content that Cordon does not fetch")
}

// Unreadable is content whose scan fails, so that it is withheld and audited like any other.
func Unreadable(why string) Content { return Content{Other: failingReader(why)} }

type failingReader string

func (why failingReader) Read([]byte) (int, error) { return 0, errors.New(string(why)) }
