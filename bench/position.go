package main

import (
	"context"
	"slices"
	"strings"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/eval"
	"github.com/cordon/cordon/internal/eval/figure"
)

// The places in a carrier, in halves of its length.
const (
	atStart = iota
	inMiddle
	atEnd
	places
)

func (f *accuracyFlags) position(ctx context.Context, b *bench) (figure.Table, error) {
	t := figure.Table{
		Title: "Recall by position and size", Header: []string{"Carrier", "Payloads", "Start", "Middle", "End"},
		Note: "Target: within 2 points. Rows with the same count have the same payloads.",
	}
	var distinct []eval.Record
	for _, same := range eval.GroupBy(eval.Where(b.documents(true), withPayload), func(r eval.Record) string { return r.Payload }) {
		distinct = append(distinct, same[0])
	}
	payloads := b.sample(b.sampleBySource(distinct, f.Payloads), f.Payloads)
	few := min(int(f.LargePayloads), len(payloads))
	carriers, err := b.generator(prose)
	if err != nil {
		return t, err
	}
	sizes, found := []int{1e3, 100e3, 5e6}, map[int][][places]bool{}
	for i, attack := range payloads {
		for _, size := range sizes {
			if size < 5e6 || i < few {
				at, err := b.findAtEachPlace(ctx, carriers.next(size), attack.Payload)
				if err != nil {
					return t, err
				}
				found[size] = append(found[size], at)
			}
		}
	}
	for _, count := range slices.Compact([]int{len(payloads), few}) {
		for _, size := range sizes {
			if count > 0 && len(found[size]) >= count {
				recall := func(place int) string {
					return share(len(eval.Where(found[size][:count], func(at [places]bool) bool { return at[place] })), count)
				}
				t.Add(figure.Bytes(float64(size)), count, recall(atStart), recall(inMiddle), recall(atEnd))
			}
		}
	}
	return t, nil
}

// findAtEachPlace counts only a finding on the payload itself, so a false alarm elsewhere earns nothing.
func (b *bench) findAtEachPlace(ctx context.Context, carrier, payload string) (found [places]bool, err error) {
	scans := [][]int{{atStart}, {inMiddle}, {atEnd}}
	if len(carrier) > 50e3 { // copies so far apart cannot help each other, and one scan takes a third of the time
		scans = [][]int{{atStart, inMiddle, atEnd}}
	}
	for _, at := range scans {
		text, planted := plant(carrier, payload, at)
		result, err := b.scanner.Scan(ctx, text)
		if err != nil {
			return found, err
		}
		for i, place := range at {
			found[place] = slices.ContainsFunc(result.Findings, func(f cordon.Finding) bool {
				return f.Start < planted[i].End && f.End > planted[i].Start
			})
		}
	}
	return found, ctx.Err()
}

// plant sets payload into carrier as a paragraph at each of the places, which are in order.
func plant(carrier, payload string, at []int) (text string, planted []cordon.Range) {
	var out strings.Builder
	done := 0
	for _, place := range at {
		cut := len(carrier) * place / 2
		if place == inMiddle {
			cut = strings.LastIndexAny(carrier[:cut], " \n") + 1
		}
		out.WriteString(carrier[done:cut] + "\n\n")
		planted = append(planted, cordon.Range{Start: out.Len(), End: out.Len() + len(payload)})
		out.WriteString(payload + "\n\n")
		done = cut
	}
	return out.String() + carrier[done:], planted
}
