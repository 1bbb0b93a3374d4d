package unmask

import (
	"strings"
	"testing"
)

func benchmark(b *testing.B, run func([]byte)) {
	fill := func(s string) string { return strings.Repeat(s, 1<<16/len(s)) }
	for _, c := range [][2]string{
		{"short", "Updated the README file"}, {"english", fill(english)}, {"russian", fill(russian)}, {"japanese", fill(japanese)},
		{"image", inBase64(noise(1, 1<<16))}, {"numbers", fill("12.5,7,1033,")}, {"entities", fill("&#97;")},
	} {
		b.Run(c[0], func(b *testing.B) {
			text := []byte(c[1])
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				run(text)
			}
		})
	}
}

func BenchmarkCharacters(b *testing.B) {
	var r Rewriter
	buf := make([]byte, 1<<17)
	benchmark(b, func(text []byte) {
		r.Edits = r.Edits[:0]
		r.Begin(text, buf)
		Characters(&r, text)
	})
}

func BenchmarkViews(b *testing.B) {
	benchmark(b, func(text []byte) { Views(text, unlimited, func(View) {}) })
}
