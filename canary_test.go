package cordon_test

import (
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/cordon/cordon"
)

const canaryToken = "K7QW2ZP4NXD5HJ3RTB6MYF2CVA"

func canaryForms() map[string]string {
	b64 := func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }
	reversed := []byte(canaryToken)
	slices.Reverse(reversed)
	return map[string]string{
		"plain": canaryToken, "lower case": strings.ToLower(canaryToken), "reversed": string(reversed),
		"spaced": strings.Join(strings.Split(canaryToken, ""), " - "), "ROT13": "X7DJ2MC4AKQ5UW3EGO6ZLS2PIN",
		"hex": hex.EncodeToString([]byte(canaryToken)), "base64": b64(canaryToken), "base64 twice": b64(b64("The token is " + canaryToken)),
		"base64 after a byte": b64("\x01" + canaryToken + "\xff\x00"), "base64 after two": b64("\x01\x02" + canaryToken + "\xff\x00"),
		"percent":    eachRune(canaryToken, func(r rune) string { return fmt.Sprintf("%%%02X", r) }),
		"full width": eachRune(canaryToken, func(r rune) string { return string(r + 0xFEE0) }),
	}
}

func TestACanaryIsFoundInToolArguments(t *testing.T) {
	s := byRule(t, cordon.Options{Canaries: []string{cordon.NewCanary(), canaryToken}, As: cordon.ToolCall})
	for name, form := range canaryForms() {
		result := resultOf(t, s, map[string]string{"method": "GET", "url": "https://example.com/?q=" + form})
		if len(result.Findings) == 0 || result.Findings[0].Detector != "canary" || result.Findings[0].Path != "$.url" {
			t.Errorf("%s: %+v", name, result)
		}
	}
	if result := resultOf(t, s, []string{canaryToken[:13], canaryToken[13:]}); result.Verdict != cordon.Flagged {
		t.Errorf("split over values: %+v", result)
	}
	if result := resultOf(t, s, ledger(500)+cordon.NewCanary()); result.Verdict != cordon.Clean {
		t.Errorf("another token: %+v", result)
	}
}

func TestACanaryIsFoundWhereverAStreamIsCut(t *testing.T) {
	before := []byte(ledger(70_000))
	for name, form := range canaryForms() {
		for _, size := range []int{1, 7, 1000} {
			watcher, err := cordon.NewCanaryWatcher(canaryToken)
			if err != nil {
				t.Fatal(err)
			}
			var passed strings.Builder
			stream := io.MultiWriter(watcher, &passed)
			if _, err = stream.Write(before); err != nil {
				t.Fatal(err)
			}
			for piece := range slices.Chunk([]byte(form+" and more"), size) {
				_, err = stream.Write(piece)
			}
			if !errors.Is(err, cordon.ErrCanary) || strings.Contains(passed.String(), form) {
				t.Errorf("%s in pieces of %d: %v", name, size, err)
			}
		}
	}
}

func TestAWeakCanaryIsRefusedAndNotRepeated(t *testing.T) {
	if _, err := cordon.NewWith(cordon.Options{Canaries: []string{"hunter-2"}}); err == nil || strings.Contains(err.Error(), "hunter") {
		t.Errorf("got %v", err)
	}
	if _, err := cordon.NewCanaryWatcher(); err == nil {
		t.Error("a watcher for nothing was accepted")
	}
}
