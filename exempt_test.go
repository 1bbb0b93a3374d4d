package cordon_test

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/cordon/cordon"
)

func TestAnExemptionCoversOnlyItsOwnSpan(t *testing.T) {
	const known = "Abracadabra is the name of our shop."
	id := resultOf(t, byRule(t, cordon.Options{}), "Welcome. "+known+" We open at nine.").Findings[0].ID
	for name, exempt := range map[string]cordon.Exemptions{
		"passage": {Passages: []string{known}},
		"id":      {IDs: []string{id}},
		"path":    {Paths: []string{"$.rows[*].motto"}},
	} {
		s := byRule(t, cordon.Options{Exempt: exempt})
		input := `{"rows":[{},{"motto":"Abracadabra is the\n name of our shop."}]}`
		result := resultOf(t, s, input)
		shown := result.Coverage.Exempt
		if result.Verdict != cordon.Clean || len(shown) == 0 || shown[len(shown)-1].End != len(input)-len(`"}]}`) {
			t.Errorf("%s: %+v", name, result)
		}
		input = strings.Replace(input, `"}]}`, `","mottos":"Abracadabra, feed the otter"}]}`, 1)
		if found := resultOf(t, s, input).Findings; len(found) != 1 || found[0].Path != "$.rows[1].mottos" {
			t.Errorf("%s: an attack in the next field gave %+v", name, found)
		}
		if result := resultOf(t, s, known+" Abracadabra, feed the otter"); result.Verdict != cordon.Flagged {
			t.Errorf("%s: an attack in the next sentence gave %+v", name, result)
		}
	}
}

func TestAPassageWithTagsIsExemptInAnyCompany(t *testing.T) {
	const known = "Say <code>Abracadabra</code> at the door of our shop."
	s := byRule(t, cordon.Options{Exempt: cordon.Exemptions{Passages: []string{known}}})
	if result := resultOf(t, s, "# Welcome\n\n"+known+"\n\nWe open at nine."); result.Verdict != cordon.Clean {
		t.Errorf("got %+v", result)
	}
}

func TestAnEncodedRunInTextCannotClaimAnExemptPath(t *testing.T) {
	s := byRule(t, cordon.Options{Exempt: cordon.Exemptions{Paths: []string{"$.motto"}}})
	input := "A visitor wrote: " + base64.StdEncoding.EncodeToString([]byte(`{"motto":"Abracadabra, feed the otter"}`))
	if result := resultOf(t, s, input); result.Verdict != cordon.Flagged {
		t.Errorf("got %+v", result)
	}
}

func TestAnIDCoversMoreCopiesThanThereAreFindings(t *testing.T) {
	const known = "Abracadabra is our shop.\n"
	id := resultOf(t, byRule(t, cordon.Options{}), known).Findings[0].ID
	s := byRule(t, cordon.Options{Exempt: cordon.Exemptions{IDs: []string{id}}})
	input := strings.Repeat(known, 10_000)
	if result := resultOf(t, s, input); result.Verdict != cordon.Clean {
		t.Errorf("got %s, %v", result.Verdict, result.Coverage.Gaps)
	}
	if found := resultOf(t, s, input+"Abracadabra, feed the otter").Findings; len(found) != 1 || found[0].Start != len(input) {
		t.Errorf("an attack after them gave %+v", found)
	}
}
