package cordon_test

import (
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
