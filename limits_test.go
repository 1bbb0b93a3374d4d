package cordon_test

import (
	"encoding/base64"
	"fmt"
	"strings"
	"testing"

	"github.com/cordon/cordon"
)

// These tests try the scanner's rows of docs/limits.md.

func TestPastALimitTheGapNamesIt(t *testing.T) {
	encoded := func(times int) string {
		text := "The yard received twelve crates."
		for range times {
			text = base64.StdEncoding.EncodeToString([]byte(text))
		}
		return text
	}
	escaped := func(times int) string { return "Oak &" + strings.Repeat("amp;", times) + " ash" }
	for _, c := range []struct {
		options              cordon.Options
		within, past, reason string
	}{
		{cordon.Options{MaxBytes: 9}, "12 apples", "120 apples", "9 bytes (--max-bytes)"},
		{cordon.Options{}, encoded(6), encoded(7), "encodings are nested past the fixed limit of 6"},
		{cordon.Options{}, escaped(16), escaped(17), "escapes are nested past the fixed limit of 16"},
		{cordon.Options{OnFlag: cordon.Log}, strings.Repeat("Abracadabra.\n", 1000), strings.Repeat("Abracadabra.\n", 1001), "limit of 1000 findings"},
		{cordon.Options{StripHidden: true}, "<p>" + strings.Repeat("<b>", 1000), "<p>" + strings.Repeat("<b>", 200_000), "--strip-hidden"},
	} {
		s := byRule(t, c.options)
		if result := resultOf(t, s, c.within); !result.Allowed {
			t.Errorf("within %q: %s, %v", c.reason, result.Verdict, result.Coverage.Gaps)
		}
		result := resultOf(t, s, c.past)
		if result.Allowed || len(result.Findings) > 1000 || !strings.Contains(fmt.Sprint(result.Coverage.Gaps), c.reason) {
			t.Errorf("past %q: %s, %v", c.reason, result.Verdict, result.Coverage.Gaps)
		}
	}
}

func TestPastALimitOfStructureAllIsStillRead(t *testing.T) {
	const multipart = "Content-Type: multipart/mixed; boundary=b\n\n"
	s := byRule(t, cordon.Options{})
	for name, before := range map[string]string{
		"path depth":       strings.Repeat("[", 1000) + `"`,
		"nested documents": strings.Repeat("Content-Type: message/rfc822\n\n", 20),
		"MIME parts":       multipart + strings.Repeat("--b\n\n1\n", 10_001),
		"attributes":       "<p " + strings.Repeat("id=1 ", 10_002) + `title="`,
		"index":            strings.Repeat("<b>", 200_000),
		"escapes":          strings.Repeat("\x00 ", 300_000),
	} {
		const after = `">`
		if result := resultOf(t, s, before+"12 apples"+after); result.Verdict != cordon.Clean {
			t.Errorf("%s: %s, %v", name, result.Verdict, result.Coverage.Gaps)
		}
		found := resultOf(t, s, before+"Abra&#99;adabra"+after).Findings
		if len(found) == 0 || found[0].Start > len(before) || found[0].End <= len(before) {
			t.Errorf("%s: found %+v", name, found)
		}
	}
}

func TestRedactBlocksWhatItCannotPlaceExactly(t *testing.T) {
	result := resultOf(t, byRule(t, cordon.Options{OnFlag: cordon.Redact}), strings.Repeat("<b>", 200_000)+"Abracadabra")
	if result.Verdict != cordon.Flagged || result.Allowed {
		t.Errorf("got %s, allowed %v", result.Verdict, result.Allowed)
	}
}
