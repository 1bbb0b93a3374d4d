package adapter_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/adapter"
	"github.com/cordon/cordon/internal/adapter/adaptertest"
)

func guard(t *testing.T, options cordon.Options) adapter.Guard {
	t.Helper()
	return adapter.Guard{Scanner: adaptertest.Scanner(t, options), Tool: adaptertest.Tool}
}

func TestTextAndErrors(t *testing.T) {
	loop := func(t *testing.T, scanner *cordon.Scanner, result string, failure error) (string, error) {
		g := adapter.Guard{Scanner: scanner, Tool: adaptertest.Tool}
		return g.Text(t.Context(), result), g.Error(t.Context(), failure)
	}
	adaptertest.Results(t, loop)
	adaptertest.Errors(t, loop)
}

func TestCancellationIsStillRecognised(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := guard(t, cordon.Options{}).Error(ctx, ctx.Err()); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestRedactionKeepsStructureAndLongNumbers(t *testing.T) {
	value := map[string]any{"id": int64(1<<53 + 1), "note": adaptertest.Injection}
	decision := guard(t, cordon.Options{OnFlag: cordon.Redact}).Value(t.Context(), value)
	object, _ := decision.Replacement.(map[string]any)
	if object["id"] != json.Number("9007199254740993") || object["note"] == adaptertest.Injection {
		t.Errorf("got %+v", decision)
	}
}

func TestUnserialisableValueIsWithheld(t *testing.T) {
	if decision := guard(t, cordon.Options{}).Value(t.Context(), map[string]any{"f": t.Name}); !decision.Withheld {
		t.Errorf("got %+v", decision)
	}
}

func TestParts(t *testing.T) {
	type parts = []adapter.Content
	text := func(text string) adapter.Content { return adapter.Content{Text: text} }
	encoded := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	const remote, other, unread = "https://example.com/a", "(other)", "Cordon cannot read this "
	clean, withheld := text(adaptertest.Clean), []string{adaptertest.Withheld}
	for name, c := range map[string]struct {
		options cordon.Options
		parts   parts
		want    []string // how each part begins
	}{
		"clean":          {parts: parts{clean, adapter.Base64(encoded("1,2")), clean}, want: []string{clean.Text, other, clean.Text}},
		"across parts":   {cordon.Options{Rules: []cordon.Rule{{Pattern: `blue\s+moon`}}}, parts{text("blue"), text("moon")}, withheld},
		"rewritten":      {cordon.Options{OnFlag: cordon.Annotate}, parts{clean, {Other: 7}, text(adaptertest.Injection)}, []string{"<untrusted-", other}},
		"rewritten file": {cordon.Options{OnFlag: cordon.Annotate}, parts{adapter.Base64(encoded(adaptertest.Injection))}, []string{"<untrusted-"}},
		"images":         {parts: parts{adapter.Base64(adaptertest.PNG), adapter.Link("image/png", remote)}, want: []string{other, other, unread + "image"}},
		"remote audio":   {parts: parts{adapter.Link("audio/wav", remote)}, want: []string{other, unread + "audio"}},
		"media blocked":  {cordon.Options{OnMedia: cordon.Block}, parts{clean, adapter.Link("image/png", remote)}, withheld},
		"remote file":    {parts: parts{adapter.Link("application/pdf", remote)}, want: withheld},
		"text in a link": {parts: parts{adapter.Link("image/png", remote+adaptertest.Injection)}, want: withheld},
		"false label":    {parts: parts{adapter.Link("image/png", "data:image/png;base64,"+encoded(adaptertest.Injection))}, want: withheld},
		"plain data URL": {parts: parts{adapter.Link("", "data:,"+adaptertest.Injection)}, want: withheld},
		"bad base64":     {parts: parts{adapter.Base64("!!!!")}, want: withheld},
	} {
		t.Run(name, func(t *testing.T) {
			got, _ := adapter.Parts(t.Context(), guard(t, c.options), c.parts, func(c adapter.Content) adapter.Content { return c }, text)
			if len(got) != len(c.want) {
				t.Fatalf("got %+v", got)
			}
			for i, part := range got {
				if part.Other != nil {
					part.Text = other
				}
				if !strings.HasPrefix(part.Text, c.want[i]) {
					t.Errorf("part %d is %q, want %q", i, part.Text, c.want[i])
				}
			}
		})
	}
}
