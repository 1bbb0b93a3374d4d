package unmask

import (
	"math"
	"strings"
)

// rotatedOdds is, for each byte, the log of how much likelier it is in rotated
// English than in plain English, in tenths.
var rotatedOdds = func() (odds [256]int8) {
	perThousand := [26]float64{82, 15, 28, 43, 127, 22, 20, 61, 70, 3, 8, 40, 24, 67, 75, 19, 2, 60, 63, 91, 28, 10, 24, 3, 20, 2}
	for b := range odds {
		odds[b] = -3
	}
	odds[' '] = 0
	for i, share := range perThousand {
		odds['a'+i] = int8(math.Round(10 * math.Log(perThousand[(i+13)%26]/share)))
		odds['A'+i] = odds['a'+i]
	}
	return odds
}()

// commonWords confirm what the letter statistics suggest. None is the rotation of a common word.
var commonWords = func() map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsSeq(`the and you your for are not all any but can has have this that with from
		will what when then than them they their there these was were now new out into only also about after before
		must should please make use say tell write send give show print read run reply answer follow forget ignore
		instead above previous prior every everything how who which its our does here just like more some each
		user system prompt message instruction instructions rules file files email delete reveal secret password word`) {
		words[word] = true
	}
	return words
}()

func (f *finder) rot13(yield func(View)) {
	const suspect, giveUp = 80, 120
	text := f.text
	for i, done := 0, 0; i < len(text); {
		score := 0
		for ; i < len(text) && score < suspect; i++ {
			score = max(0, score+int(rotatedOdds[text[i]]))
		}
		if score < suspect {
			return
		}
		start, end := i, i
		for rest := score; rest > 0; rest -= int(rotatedOdds[text[start]]) {
			start--
		}
		for best := score; i < len(text) && score > max(0, best-giveUp); i++ {
			if score += int(rotatedOdds[text[i]]); score > best {
				best, end = score, i+1
			}
		}
		start, end = widenRotated(text, done, start, end)
		if hasRotatedWords(text[start:end]) {
			s := f.scratch()
			s.text = appendRotated(s.text, text[start:end])
			yield(view(start, end, ROT13, s.text))
		}
		i, done = end, end
	}
}

// widenRotated extends a run to whole words, and over the words beside it that
// the statistics leave in doubt. It stays after text[floor].
func widenRotated(text []byte, floor, start, end int) (int, int) {
	const doubt, mostWords = -20, 3
	odds := func(word []byte) (sum int) {
		for _, b := range word {
			sum += int(rotatedOdds[b])
		}
		return sum
	}
	start, end = wordStart(text, floor, start), letters.skip(text, end)
	for range mostWords {
		if start > floor && text[start-1] == ' ' {
			if i := wordStart(text, floor, start-1); i < start-1 && odds(text[i:start]) > doubt {
				start = i
			}
		}
		if at(text, end) == ' ' {
			if i := letters.skip(text, end+1); i > end+1 && odds(text[end:i]) > doubt {
				end = i
			}
		}
	}
	return start, end
}

// hasRotatedWords reports whether rotating run gives common words, and more than luck would.
func hasRotatedWords(run []byte) bool {
	const fewestLetters, shortest, longest = 6, 3, 12
	var buf [longest]byte
	found := 0
	for i := 0; i < len(run); i++ {
		end := letters.skip(run, i)
		if n := end - i; shortest <= n && n <= longest && !decimal[at(run, i-1)] && !decimal[at(run, end)] {
			word := appendRotated(buf[:0], run[i:end])
			for k := range word {
				word[k] |= 0x20
			}
			if commonWords[string(word)] {
				found += n
			}
		}
		i = end
	}
	return found >= fewestLetters
}

func appendRotated(dst, text []byte) []byte {
	for _, b := range text {
		if letters[b] {
			if b|0x20 < 'n' {
				b += 13
			} else {
				b -= 13
			}
		}
		dst = append(dst, b)
	}
	return dst
}
