package page

import (
	"bytes"
	"slices"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/extract"
)

// A revealed is text that an agent can read in the input and a person would miss.
type revealed struct {
	cordon.Range
	Path   string   `json:"path"`
	Text   string   `json:"text"`
	Hidden bool     `json:"hidden"`
	Via    []string `json:"via"`
}

// reveal lists what is hidden or encoded. It leaves out single words, as every class name is one.
func reveal(document *extract.Document) []revealed {
	var shown []int
	for _, s := range document.Segments {
		if !s.Hidden() && s.Text().Len() > 0 {
			shown = append(shown, s.Source().Start)
		}
	}
	slices.Sort(shown)
	list := []revealed{}
	for _, s := range document.Segments {
		text := bytes.TrimSpace(document.Text[s.Text().Start:s.Text().End])
		via := document.Via(s)
		// A line that mixes shown and hidden text is also read whole, which reveals nothing more.
		next, _ := slices.BinarySearch(shown, s.Source().Start)
		mixed := next < len(shown) && shown[next] < s.Source().End
		if (len(via) > 0 || s.Hidden() && !mixed) && bytes.ContainsFunc(text, separatesWords) {
			list = append(list, revealed{cordon.Range(s.Source()), document.Path(s), string(text), s.Hidden(), append([]string{}, via...)})
		}
	}
	slices.SortStableFunc(list, func(a, b revealed) int { return a.Start - b.Start })
	return list
}

// separatesWords takes in all that is not ASCII, since some scripts have no spaces.
func separatesWords(r rune) bool { return r == ' ' || r > '~' }
