package mcpproxy

import (
	"encoding/base64"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/redact"
)

var png = "\x89PNG\r\n\x1a\n" + strings.Repeat("\x00\x01", 30)

func inBase64(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }

var abbreviations = strings.NewReplacer(
	"{V,", `{"jsonrpc":"2.0",`,
	"WITHHELD", `"result":{"isError":true,"content":[{"type":"text","text":"Cordon withheld …"}]}`,
	"REFUSED", `"error":{"code":-31001,"message":"Cordon withheld …"}`,
	"BROKEN", `"error":{"code":-32603,"message":"Cordon has no response …"}`,
	"PNG64", inBase64(png), "TEXT64", inBase64("Row 1.\n\nEVIL"),
	"REDACTED64", inBase64("Row 1.\n\n"+redact.Marker),
)

// A conversation's first line is the scanner's options. Each later paragraph has a
// line that the client sends (>), the server's (<), and what the client gets (=),
// where a lone = stands for the server's line above it.
func TestConversations(t *testing.T) {
	files, err := filepath.Glob("testdata/conversations/*.txt")
	check(t, err)
	for _, file := range files {
		text, err := os.ReadFile(file)
		check(t, err)
		paragraphs := strings.Split(abbreviations.Replace(string(text)), "\n\n")
		var options cordon.Options
		check(t, json.Unmarshal([]byte(paragraphs[0]), &options))
		t.Run(filepath.Base(file), func(t *testing.T) {
			eachTransport(t, options, func(c *client) {
				for _, paragraph := range paragraphs[1:] {
					converse(c, paragraph)
				}
			})
		})
	}
}

func converse(c *client, paragraph string) {
	var request string
	var replies, wants []string
	for line := range strings.SplitSeq(paragraph, "\n") {
		switch mark, text, _ := strings.Cut(line, " "); {
		case mark == ">":
			request = text
		case mark == "<":
			replies = append(replies, text)
		case line == "=":
			wants = append(wants, replies[len(replies)-1])
		case mark == "=":
			wants = append(wants, text)
		}
	}
	c.say(saying(request, replies...))
	for _, want := range wants {
		c.expect(want)
	}
}
