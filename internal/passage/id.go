package passage

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"strconv"
	"sync"

	"github.com/cordon/cordon/internal/span"
)

// digestBytes puts forging two passages with one id out of reach.
const digestBytes = 16

// ID names a passage by the count and the hash of its bytes, spacing aside.
// The count lets the passage be found again without storing its words.
func ID(text []byte) string {
	dense, _ := withoutSpaces(text, false)
	return idOfDense(dense)
}

func idOfDense(dense []byte) string {
	sum := sha256.Sum256(dense)
	return strconv.Itoa(len(dense)) + "-" + hex.EncodeToString(sum[:digestBytes])
}

func withoutSpaces(text []byte, withOffsets bool) (dense []byte, offsets []int) {
	dense = make([]byte, 0, len(text))
	for i, c := range text {
		if c > ' ' {
			dense = append(dense, c)
			if withOffsets {
				offsets = append(offsets, i)
			}
		}
	}
	return dense, offsets
}

// An IDSet holds ids by the count in them.
type IDSet map[int]map[string]bool

var idForm = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([1-9]\d{0,8})-[0-9a-f]{32}$`) })

// NewIDSet checks the form of each id.
func NewIDSet(ids []string) (IDSet, error) {
	set := IDSet{}
	for _, id := range ids {
		match := idForm().FindStringSubmatch(id)
		if match == nil {
			return nil, fmt.Errorf("%q is not a finding's id, which is a number, a hyphen and 32 hex digits", id)
		}
		count, _ := strconv.Atoi(match[1])
		if set[count] == nil {
			set[count] = map[string]bool{}
		}
		set[count][id] = true
	}
	return set, nil
}

// Find returns the passages of the set that overlap near. Their bounds need not
// be near's, as the same words are cut a little differently in other company.
// It gives up when ctx ends.
func (set IDSet) Find(ctx context.Context, text []byte, near span.Span) []span.Span {
	var found []span.Span
	for count, ids := range set {
		if ctx.Err() != nil {
			break
		}
		margin := min(2*count, 4*reach)
		from := max(near.Start-margin, 0)
		dense, offsets := withoutSpaces(text[from:min(near.End+margin, len(text))], true)
		for i := 0; i+count <= len(dense) && ctx.Err() == nil; i++ {
			s := span.Span{Start: from + offsets[i], End: from + offsets[i+count-1] + 1}
			plausible := count <= 4*reach || s.Start == near.Start || breaksAt(text, s.Start)
			if plausible && intersect(s, near).Len() > 0 && ids[idOfDense(dense[i:i+count])] {
				found = append(found, s)
			}
		}
	}
	return found
}

// Copies returns the later places in text at which the bytes of s stand as whole sentences.
func Copies(text []byte, s span.Span) []span.Span {
	var copies []span.Span
	for at := s.End; ; {
		i := bytes.Index(text[at:], text[s.Start:s.End])
		if i < 0 {
			return copies
		}
		if at += i + s.Len(); breaksAt(text, at-s.Len()) && breaksAt(text, at) {
			copies = append(copies, span.Span{Start: at - s.Len(), End: at})
		}
	}
}
