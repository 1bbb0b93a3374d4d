package main

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/url"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/eval/figure"
)

// A shape is an input that is hard on some stage. One part makes the small input, and ten the large.
type shape struct {
	name     string
	size     int
	part     func(g *generator, size int) string
	wrap     func(parts string) string
	thorough bool
}

var shapes = []shape{
	{name: "One endless line", size: 100e3, part: lines, wrap: func(text string) string { return strings.Join(strings.Fields(text), " ") }},
	{name: "Tiny values, up to a million", size: 100e3, part: tinyValues, wrap: func(values string) string { return "[" + values + "0]" }},
	{name: "Deep nesting", size: 10e3, part: openObjects, wrap: func(open string) string {
		return open + "0" + strings.Repeat("}", strings.Count(open, "{"))
	}},
	{name: "Nested encodings", size: 20e3, part: lines, wrap: func(text string) string {
		encode := base64.StdEncoding.EncodeToString
		return encode([]byte(encode([]byte(url.PathEscape(text)))))
	}},
	{name: "Every window to the encoder", size: 5e3, part: lines, wrap: strings.Clone, thorough: true},
}

func tinyValues(g *generator, count int) string {
	var out strings.Builder
	for i := range count {
		value := strconv.Itoa(g.random.IntN(100))
		if i%2 == 0 {
			value = strconv.Quote(value)
		}
		out.WriteString(value + ",")
	}
	return out.String()
}

func openObjects(g *generator, depth int) string {
	var out strings.Builder
	for range depth {
		fmt.Fprintf(&out, `{"k%d":`, g.random.IntN(1e4))
	}
	return out.String()
}

func (f *speedFlags) growth(ctx context.Context, b *bench) (figure.Table, error) {
	t := figure.Table{
		Title: "Ten times the input", Header: []string{"Shape", "Large input", "Verdict", "A tenth", "All", "Times as long"},
		Note: "Target: at most 12 times.",
	}
	g, err := b.generator(prose)
	if err != nil {
		return t, err
	}
	for _, s := range shapes {
		scanner, err := cordon.NewWith(cordon.Options{Thorough: s.thorough})
		if err != nil {
			return t, err
		}
		var result cordon.Result
		scan := func(input string) time.Duration {
			runtime.GC()
			return timed(func() { result, _ = scanner.Scan(ctx, input) }) // a failure shows in the verdict
		}
		parts := make([]string, 10)
		var small time.Duration
		for i := range parts {
			parts[i] = s.part(g, f.scaled(s.size))
			small += scan(s.wrap(parts[i])) / time.Duration(len(parts))
		}
		whole := s.wrap(strings.Join(parts, ""))
		large := scan(whole)
		t.Add(s.name, figure.Bytes(float64(len(whole))), result.Verdict, duration(small), duration(large), ratio(large, small))
	}
	return t, ctx.Err()
}
