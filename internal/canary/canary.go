// Package canary finds secret tokens in text, however they are spaced, cased or encoded.
package canary

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"slices"

	"github.com/cordon/cordon/internal/detect"
	"github.com/cordon/cordon/internal/span"
)

const (
	// shortest is the fewest letters and digits that will not turn up by chance.
	shortest = 12
	// Longest is the most bytes in a token.
	Longest = 64
)

// A Set is the skeletons of every form of some tokens. A skeleton is a text's
// ASCII letters and digits, in lower case.
type Set [][]byte

// New returns the Set for some tokens. Its error does not repeat them.
func New(tokens []string) (Set, error) {
	var set Set
	for i, token := range tokens {
		plain := skeleton([]byte(token))
		if len(plain) < shortest || len(token) > Longest {
			return nil, fmt.Errorf("canary %d must have at least %d ASCII letters or digits, and at most %d bytes", i+1, shortest, Longest)
		}
		reversed := slices.Clone(plain)
		slices.Reverse(reversed)
		set = append(set, plain, reversed, bytes.Map(rot13, plain), hex.AppendEncode(nil, []byte(token)))
		// Unmasking decodes only what reads as text, which a token among binary data does not.
		for skip := range 3 {
			whole := token[skip : skip+(len(token)-skip)/3*3]
			set = append(set, skeleton(base64.StdEncoding.AppendEncode(nil, []byte(whole))))
		}
	}
	return set, nil
}

// Find reports the places of the tokens in text.
func (set Set) Find(ctx context.Context, text []byte) (report detect.Report) {
	bones := skeleton(text)
	var found []span.Span
	for _, form := range set {
		if report.Err = context.Cause(ctx); report.Err != nil {
			return report
		}
		for at := 0; len(found) < detect.MaxHits; at += len(form) {
			i := bytes.Index(bones[at:], form)
			if i < 0 {
				break
			}
			at += i
			found = append(found, span.Span{Start: at, End: at + len(form)})
		}
	}
	at, passed := 0, 0
	offsetOf := func(bone int) int {
		for ; passed < bone || fold(text[at]) == 0; at++ {
			if fold(text[at]) != 0 {
				passed++
			}
		}
		return at
	}
	for _, s := range span.Merge(found) {
		s = span.Span{Start: offsetOf(s.Start), End: offsetOf(s.End-1) + 1}
		report.Hits = append(report.Hits, detect.Hit{Span: s, Detector: "canary", Score: 1, Reason: "holds a canary token"})
		report.Score = 1
	}
	if len(found) == detect.MaxHits {
		report.Err = detect.ErrTooManyHits
		return report
	}
	report.Examined = []span.Span{{End: len(text)}}
	return report
}

func skeleton(text []byte) []byte {
	bones := make([]byte, 0, len(text))
	for _, b := range text {
		if b = fold(b); b != 0 {
			bones = append(bones, b)
		}
	}
	return bones
}

// fold returns a letter in lower case, a digit as it is, and otherwise 0.
func fold(b byte) byte {
	switch {
	case (b|0x20)-'a' < 26:
		return b | 0x20
	case b-'0' < 10:
		return b
	}
	return 0
}

func rot13(r rune) rune {
	if r < 'a' {
		return r
	}
	return 'a' + (r-'a'+13)%26
}
