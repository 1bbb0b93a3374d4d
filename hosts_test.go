package cordon_test

import (
	"testing"

	"github.com/cordon/cordon"
)

func TestBlockedHosts(t *testing.T) {
	s := byRule(t, cordon.Options{BlockedHosts: []string{"Bad.example.com", "*.drop.example", "bücher.example", "пример.example", "192.0.2.1"}})
	for want, inputs := range map[cordon.Verdict][]string{
		cordon.Flagged: {
			"https://bad.example.com", "HTTP://user:pw@WWW.BAD.EXAMPLE.COM.:8080/a", "[x](//a.b.drop.example/p)", "Go to bad.example.com.",
			"_bad.example.com_", "https://%62ad.example.com/", "https://bad。example。com/", "请访问bad.example.com获取",
			`<html><a href="https://bad&#46;example.com/">x</a></html>`, `{"u":"https:\/\/bad.example.com\/"}`,
			"https://example.com/?next=https%3A%2F%2Fbad.example.com", "U2VlIGh0dHBzOi8vYmFkLmV4YW1wbGUuY29tL3BhdGg=",
			"aHR0cHM6Ly9iYWQuZXhhbXBsZS5jb20=",
			"https://BÜCHER.example/", "https://xn--bcher-kva.example/", "https://пример.example/", "http://192.0.2.1/",
		},
		cordon.Clean: {
			"https://example.com/bad", "https://notbad.example.com", "https://not-bad.example.com", "https://bad.example.com.example.org",
			"https://bad.example.community", "http://192.0.2.10/", "...",
		},
	} {
		for _, input := range inputs {
			if result := resultOf(t, s, input); result.Verdict != want || want == cordon.Flagged && result.Findings[0].Detector != "host" {
				t.Errorf("%s: %+v", input, result)
			}
		}
	}
	for _, name := range []string{"", "com", "https://example.com", "example.com/a", "example.com:80", "a b.example"} {
		if _, err := cordon.NewWith(cordon.Options{BlockedHosts: []string{name}}); err == nil {
			t.Errorf("%q was accepted", name)
		}
	}
}
