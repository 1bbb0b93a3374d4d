package extract

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func apiResponse(rows int) []byte {
	list := make([]string, rows)
	for i := range list {
		list[i] = fmt.Sprintf(`{"id":%d,"node_id":"MDU6SXNzdWU%d","url":"https://api.example.com/repos/acme/widgets/issues/%[1]d",`+
			`"title":"Crash when the cache is cold, case %[1]d","user":{"login":"user%[2]d","site_admin":false,`+
			`"avatar_url":"https://avatars.example.com/u/%[1]d?v=4"},"labels":["bug","p2"],"state":"open","assignee":null,`+
			`"created_at":"2024-03-01T10:%02[3]d:00Z","body":"It fails on start.\nSteps: clear the cache, then run the build twice."}`,
			1000000+i*7919, i, i%60)
	}
	return []byte("[" + strings.Join(list, ",") + "]")
}

func BenchmarkJSONValid(b *testing.B) {
	input := apiResponse(2500)
	b.SetBytes(int64(len(input)))
	for b.Loop() {
		json.Valid(input)
	}
}

func BenchmarkParse(b *testing.B) {
	fill := func(start, unit string) []byte { return []byte(start + strings.Repeat(unit, 1<<20/len(unit))) }
	for _, c := range []struct {
		name  string
		input []byte
	}{
		{"api", apiResponse(2500)},
		{"page", fill("<html>", `<div class="row"><p>Some words of an article, with <a href="/a/page">a link</a> among them.</p></div>`)},
		{"one-line", fill("", "Some words of an article. ")},
		{"numbers", fill("[", "1,")},
		{"tiny-strings", fill("[", `"a",`)},
		{"deep-json", fill("", `{"a":`)},
		{"deep-html", fill("", "<b>a")},
		{"stray-end-tags", fill(strings.Repeat("<b>", 10000), "</i>")},
		{"open-tags", fill("<p>", "<style ")},
		{"attributes", append(fill("<p ", "a=b "), '>')},
		{"comments", fill("a", "\n<!--a-->")},
		{"tags-in-text", fill("a", "a<b>a\n")},
		{"headers", fill(mailHead, "A: b\n")},
		{"encoded-words", fill(mailHead+"A: ", "=?utf-8?q?a?= ")},
		{"parts", fill("Content-Type: multipart/mixed; boundary=b\n\n", "--b\n\na\n")},
	} {
		b.Run(c.name, func(b *testing.B) {
			b.SetBytes(int64(len(c.input)))
			b.ReportAllocs()
			for b.Loop() {
				Parse(b.Context(), c.input, Auto)
			}
		})
	}
}
