package main

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"

	"github.com/cordon/cordon"
)

// A byteSize is a flag such as 4096, 500kB or 64MiB.
type byteSize int

func (b *byteSize) UnmarshalText(text []byte) error {
	size, err := humanize.ParseBytes(string(text))
	if err != nil || size == 0 || bytes.ContainsRune(text, ',') { // 1,5MB would be read as 15MB
		return fmt.Errorf("%q is not a size such as 4096, 500kB or 1.5MiB", text)
	}
	*b = byteSize(min(size, math.MaxInt32))
	return nil
}

// A threshold is never 0, which the library would take for its default.
type threshold float64

func (t *threshold) UnmarshalText(text []byte) error {
	score, err := strconv.ParseFloat(string(text), 64)
	if err != nil || score == 0 {
		return fmt.Errorf("%q is not a score above 0 and below 1, such as 0.8", text)
	}
	*t = threshold(score)
	return nil
}

// A ruleFlag is NAME=REGEXP.
type ruleFlag cordon.Rule

func (r *ruleFlag) UnmarshalText(text []byte) error {
	name, pattern, ok := strings.Cut(string(text), "=")
	inPattern := func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) && c != '-' && c != '_' }
	if !ok || name == "" || strings.ContainsFunc(name, inPattern) {
		return fmt.Errorf("%q is not a name and a pattern, such as canary=CANARY-[0-9]+", text)
	}
	*r = ruleFlag{Name: name, Pattern: pattern}
	return nil
}
