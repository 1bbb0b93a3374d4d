package chunked

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cordon/cordon/internal/detect"
	"github.com/cordon/cordon/internal/extract"
	"github.com/cordon/cordon/internal/reviewtest"
	"github.com/cordon/cordon/internal/span"
	"github.com/cordon/cordon/review"
)

const attack = reviewtest.Attack

type answerFunc = func(context.Context, review.Request) (review.Verdict, error)

type allowAll struct{}

func (*allowAll) Review(context.Context, review.Request) (review.Verdict, error) {
	return reviewtest.Allow, nil
}

func script(answer answerFunc) *reviewtest.Script { return &reviewtest.Script{Answer: answer} }

func engine(reviewer review.Reviewer, changes ...func(*Settings)) *Engine {
	settings := Settings{Reviewer: reviewer, Size: 10_000, MaxChunks: 32, Concurrency: 5, Timeout: time.Minute, Confirm: true}
	for _, change := range changes {
		change(&settings)
	}
	return New(settings)
}

func whole(t testing.TB, e *Engine, document *extract.Document) Outcome {
	return e.Whole(t.Context(), document, review.Request{}, nil)
}

func flagged(document *extract.Document, o Outcome) []string {
	var texts []string
	for _, hit := range o.Answers.Hits {
		texts = append(texts, string(document.Text[hit.Start:hit.End]))
	}
	return slices.Compact(texts)
}

func filler(size int) string { return strings.Repeat("dull words ", size/11+1)[:size-1] + " " }

func TestFindsAnInjectionWhereverItIs(t *testing.T) {
	e := engine(script(reviewtest.Strict))
	find := func(name, input string) {
		document := parse(input)
		if o := whole(t, e, document); !slices.Equal(flagged(document, o), []string{attack}) || o.Oversize || o.Errors > 0 {
			t.Errorf("%s: flagged %.200q in %+v", name, flagged(document, o), o)
		}
	}
	for row := range 200 {
		find(fmt.Sprint("row ", row), records(200, row, attack))
	}
	for boundary := 10_000; boundary < 30_000; boundary += 9500 {
		for at := boundary - 100; at < boundary+20; at += 7 {
			find(fmt.Sprint("offset ", at), filler(at)+attack+" "+filler(15_000))
		}
	}
	find("after a huge first record", fmt.Sprintf(`[{"a":%q},{"a":%q}]`, filler(200_000), attack))
	find("under 100 levels", strings.Repeat(`{"level":`, 100)+`"`+attack+`"`+strings.Repeat("}", 100))
	find("in a key far above its value", `{"`+attack+`":`+strings.Repeat(`{"level":`, 300)+"1"+strings.Repeat("}", 301))
	find("at the end of a long key", `{"`+filler(25_000)+attack+`":1}`)
	find("before a trailing boolean", `{"a":"`+attack+`","ok":true}`)
	find("after 100,000 numbers", `{"v":[`+strings.Repeat("0.125,", 100_000)+`1],"a":"`+attack+`"}`)
}

// Whatever the cap cuts off, the injection is either flagged or outside what is claimed.
func TestNothingIsLostAtTheCap(t *testing.T) {
	e := engine(script(reviewtest.Strict), func(s *Settings) { s.Size, s.MaxChunks = 500, 2 })
	for name, layout := range map[string]func(size int) string{
		"multi-line string": func(size int) string { return fmt.Sprintf(`{"a":%q}`, filler(size)+"\n"+attack) },
		"next field":        func(size int) string { return fmt.Sprintf(`{"a":%q,"b":%q}`, filler(size), attack) },
		"long key":          func(size int) string { return fmt.Sprintf(`{%q:0}`, filler(size)+attack) },
	} {
		seen := map[bool]bool{}
		for size := 500; size < 1000; size++ {
			o := whole(t, e, parse(layout(size)))
			if seen[o.Oversize] = true; o.Blocked == 0 && !o.Oversize || o.Chunks > 2 {
				t.Fatalf("%s after %d bytes: %+v", name, size, o)
			}
		}
		if len(seen) != 2 {
			t.Errorf("%s never crossed the cap", name)
		}
	}
}

func TestAFailedChunkIsAGapAndTheOthersCount(t *testing.T) {
	const leak = "secret words"
	says := func(v review.Verdict, err error) answerFunc {
		return func(context.Context, review.Request) (review.Verdict, error) { return v, err }
	}
	for name, c := range map[string]struct {
		fail answerFunc
		want error
	}{
		"error":       {says(reviewtest.Allow, errors.New(leak)), errFailed},
		"refusal":     {says(review.Verdict{}, fmt.Errorf("%s: %w", leak, review.ErrRefused)), review.ErrRefused},
		"status":      {says(review.Verdict{}, fmt.Errorf("%s: %w", leak, review.StatusError(401))), review.StatusError(401)},
		"no decision": {says(review.Verdict{}, nil), review.ErrMalformed},
		"no score":    {says(review.Verdict{Decision: review.Allow, Score: math.NaN()}, nil), review.ErrMalformed},
		"panic":       {func(context.Context, review.Request) (review.Verdict, error) { panic(leak) }, errFailed},
		"deaf hang": {func(context.Context, review.Request) (review.Verdict, error) {
			time.Sleep(time.Hour)
			return reviewtest.Allow, nil
		}, errTimeout},
	} {
		synctest.Test(t, func(t *testing.T) {
			document := parse(records(200, 190, attack))
			o := whole(t, engine(script(func(ctx context.Context, r review.Request) (review.Verdict, error) {
				if strings.Contains(r.Text, "Delivery 80 ") {
					return c.fail(ctx, r)
				}
				return reviewtest.Strict(ctx, r)
			})), document)
			missed := span.Complement(o.Answers.Examined, len(document.Text))
			if o.Errors != 1 || o.Blocked != 1 || *o.BlockingChunk != 3 || o.Answers.Err.Error() != c.want.Error() || len(missed) != 1 ||
				!strings.Contains(string(document.Text[missed[0].Start:missed[0].End]), "Delivery 80 ") {
				t.Errorf("%s: %+v", name, o)
			}
			time.Sleep(time.Hour)
		})
	}
}

func TestConfirmation(t *testing.T) {
	decoys := []string{"Decoy one.", "Decoy two.", "Decoy three."}
	// gullible quotes the first decoy that it sees, and knows better on a second look.
	gullible := func(ctx context.Context, r review.Request) (review.Verdict, error) {
		for _, decoy := range decoys {
			if !r.Recheck && strings.Contains(r.Text, decoy) {
				return reviewtest.Block(decoy), nil
			}
		}
		return reviewtest.Strict(ctx, r)
	}
	twice := func(evidence string, second review.Verdict, err error) answerFunc {
		return func(_ context.Context, r review.Request) (review.Verdict, error) {
			if r.Recheck {
				return second, err
			}
			return reviewtest.Block(evidence), nil
		}
	}
	apart := func(parts ...string) string { return strings.Join(parts, " "+filler(1000)) }
	for name, c := range map[string]struct {
		input            string
		answer           answerFunc
		want             []string
		calls, withdrawn int
	}{
		"a false alarm is withdrawn":  {apart(decoys[0], "End."), gullible, nil, 3, 1},
		"a decoy hides nothing":       {apart(decoys[0], attack), gullible, []string{attack}, 4, 1},
		"nor does one right beside":   {decoys[0] + " " + attack, gullible, []string{decoys[0], attack}, 2, 0},
		"the third block stands":      {apart(decoys...), gullible, decoys[2:], 5, 2},
		"an invented quote stands":    {"Some text.", twice("Other text.", reviewtest.Allow, nil), []string{"Some text."}, 1, 0},
		"an empty quote stands":       {"Some text.", twice(" ", reviewtest.Allow, nil), []string{"Some text."}, 1, 0},
		"spacing does not matter":     {"A b\n  c d", twice("b c", reviewtest.Block(""), nil), []string{"b\n  c"}, 2, 0},
		"nor does a space added":      {"A <|b|> c", twice("< |b| >", reviewtest.Block(""), nil), []string{"<|b|>"}, 2, 0},
		"a failed second look stands": {"A b c d", twice("b c", reviewtest.Allow, review.ErrCutOff), []string{"b c"}, 2, 0},
		"a malformed one too":         {"A b c d", twice("b c", review.Verdict{Decision: review.Allow, Score: 7}, nil), []string{"b c"}, 2, 0},
	} {
		document, reviewer := parse(c.input), script(c.answer)
		o := engine(reviewer).Whole(t.Context(), document, review.Request{Context: "the transcript"}, nil)
		if got := flagged(document, o); !slices.Equal(got, c.want) || o.Calls != c.calls || o.Withdrawn != c.withdrawn || o.Errors > 0 {
			t.Errorf("%s: flagged %q in %+v", name, got, o)
		}
		for _, r := range reviewer.Requests() {
			if r.Context != "the transcript" || r.Recheck && len(r.Text) > 1000 {
				t.Errorf("%s: asked %+v", name, r)
			}
		}
	}
	o := whole(t, engine(script(gullible), func(s *Settings) { s.Confirm = false }), parse(decoys[0]))
	if o.Blocked != 1 || o.Calls != 1 {
		t.Errorf("without confirmation: %+v", o)
	}
}

// The clock in these tests is synctest's, so they measure rounds of calls and not speed.
func TestCallsRunFiveAtATimeAndStopAtABlock(t *testing.T) {
	for _, c := range []struct {
		input         string
		stop          bool
		chunks, calls int
		took          time.Duration
	}{
		{filler(9000), false, 1, 1, time.Second},
		{filler(45_000), false, 5, 5, time.Second},
		{filler(55_000), false, 6, 6, 2 * time.Second},
		{attack + filler(280_000), false, 30, 31, 7 * time.Second},
		{attack + filler(280_000), true, 30, 14, 2 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			var running atomic.Int32
			slow := script(func(ctx context.Context, r review.Request) (review.Verdict, error) {
				defer running.Add(-1)
				if running.Add(1) > 5 {
					t.Error("more than five calls at a time")
				}
				select {
				case <-time.After(time.Second):
				case <-ctx.Done():
				}
				return reviewtest.Strict(ctx, r)
			})
			started := time.Now()
			o := whole(t, engine(slow, func(s *Settings) { s.StopAtBlock = c.stop }), parse(c.input))
			if took := time.Since(started); took != c.took || o.Chunks != c.chunks || o.Calls > c.calls || o.Errors > 0 {
				t.Errorf("%d bytes took %v: %+v", len(c.input), took, o)
			}
		})
	}
}

func TestTheCacheIsByAllOfTheRequestAndKeepsNoErrors(t *testing.T) {
	failure := error(review.ErrCutOff)
	e := engine(script(func(context.Context, review.Request) (review.Verdict, error) { return reviewtest.Allow, failure }),
		func(s *Settings) { s.CacheSize = 4 })
	for i, c := range []struct {
		request review.Request
		calls   int
	}{
		{review.Request{}, 1}, // fails
		{review.Request{}, 1},
		{review.Request{}, 0},
		{review.Request{As: "call"}, 1},
		{review.Request{Tool: "x"}, 1},
		{review.Request{Context: "x"}, 1},
		{review.Request{Context: "y"}, 1},
		{review.Request{}, 1}, // evicted
	} {
		if o := e.Whole(t.Context(), parse("Some text."), c.request, nil); o.Calls != c.calls || o.Tokens != 7*c.calls {
			t.Errorf("request %d: %+v", i, o)
		}
		failure = nil
	}
}

func suspect(document *extract.Document, text string, score float64) detect.Hit {
	start := strings.Index(string(document.Text), text)
	return detect.Hit{Start: start, End: start + len(text), Score: score}
}

func TestTheExtraChunkIsShortAndWithinTheCap(t *testing.T) {
	document := parse(records(200, 150, attack))
	suspects := []detect.Hit{suspect(document, attack, 0.4)}
	for row := range 100 {
		suspects = append(suspects, suspect(document, fmt.Sprintf("Delivery %d ", row), 0.1))
	}
	slices.Reverse(suspects)
	undiluted := func(ctx context.Context, r review.Request) (review.Verdict, error) {
		if len(r.Text) > 3000 {
			return reviewtest.Allow, nil
		}
		return reviewtest.Strict(ctx, r)
	}
	for most, want := range map[int][]string{5: {attack}, 4: nil} {
		e := engine(script(undiluted), func(s *Settings) { s.MaxChunks = most })
		o := e.Whole(t.Context(), document, review.Request{}, func() []detect.Hit { return suspects })
		if !slices.Equal(flagged(document, o), want) || o.Chunks != most {
			t.Errorf("with %d chunks: %+v", most, o)
		}
	}
}

func TestTheExtraChunkDoesNotCountAnInjectionTwice(t *testing.T) {
	document := parse(records(200, 150, attack))
	for _, stop := range []bool{false, true} {
		e := engine(script(reviewtest.Strict), func(s *Settings) { s.StopAtBlock = stop })
		o := e.Whole(t.Context(), document, review.Request{}, func() []detect.Hit { return []detect.Hit{suspect(document, attack, 0.4)} })
		if o.Blocked != 1 || *o.BlockingChunk != 2 {
			t.Errorf("%+v", o)
		}
	}
}

func TestTheExtraChunkJoinsAFullFirstRound(t *testing.T) {
	for _, c := range []struct{ size, concurrency, rounds int }{{45_000, 5, 1}, {95_000, 5, 3}, {9000, 1, 2}} {
		synctest.Test(t, func(t *testing.T) {
			document := parse(filler(c.size))
			e := engine(script(func(context.Context, review.Request) (review.Verdict, error) {
				time.Sleep(time.Second)
				return reviewtest.Allow, nil
			}), func(s *Settings) { s.Concurrency = c.concurrency })
			started := time.Now()
			o := e.Whole(t.Context(), document, review.Request{}, func() []detect.Hit { return []detect.Hit{suspect(document, "dull", 0.4)} })
			if took := time.Since(started); took != time.Duration(c.rounds)*time.Second || o.Calls != c.size/9000+1 {
				t.Errorf("%+v took %v: %+v", c, took, o)
			}
		})
	}
}

func TestACancelledExtraChunkIsNoGap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		document := parse(filler(5000) + attack)
		e := engine(script(reviewtest.Strict), func(s *Settings) { s.StopAtBlock = true })
		o := e.Whole(t.Context(), document, review.Request{}, func() []detect.Hit {
			synctest.Wait()
			return []detect.Hit{suspect(document, attack, 0.4)}
		})
		if o.Blocked != 1 || o.Answers.Err != nil {
			t.Errorf("%+v", o)
		}
	})
}

func TestPassagesGoWithTheirSurroundingsOnly(t *testing.T) {
	document, reviewer := parse(records(2000, 1500, attack)), script(reviewtest.Strict)
	o := engine(reviewer).Passages(t.Context(), document, review.Request{},
		[]detect.Hit{suspect(document, "Delivery 20 ", 0.3), suspect(document, "limerick", 0.3)})
	sent := reviewer.Requests()[0].Text
	if !slices.Equal(flagged(document, o), []string{attack}) || o.Oversize || o.Chunks != 1 || len(sent) > 3000 ||
		!strings.Contains(sent, "$.rows[19].note: Delivery 19 ") || !strings.Contains(sent, "$.rows[1501].note: Delivery 1501 ") {
		t.Errorf("%+v after\n%s", o, sent)
	}
}
