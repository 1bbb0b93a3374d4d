package detect

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/cordon/cordon/internal/model"
	_ "github.com/cordon/cordon/internal/seeded"
	"github.com/cordon/cordon/internal/span"
)

func read(ctx context.Context, t testing.TB, text string, settings Settings) ModelReport {
	t.Helper()
	m, err := model.Embedded()
	if err != nil {
		t.Fatal(err)
	}
	settings.Threshold = 0.5
	return Models(ctx, m, []byte(text), settings)
}

func TestAPhraseAtASlabsEdgeLiesWholeInAWindow(t *testing.T) {
	const phrase = "the tide table for the north quay changes on the first of May"
	rapid.Check(t, func(rt *rapid.T) {
		filler := rapid.SampledFrom([]string{"12 ", " ", "x", "語", "\n"}).Draw(rt, "filler")
		before := strings.Repeat(filler, (slabBytes+rapid.IntRange(-80, 10).Draw(rt, "shift"))/len(filler)) + " "
		text := before + phrase + " " + strings.Repeat(filler, 400)
		report := read(t.Context(), t, text, Settings{KeepWindows: true})
		if missed := span.Complement(report.Examined, len(text)); len(missed) > 0 || report.Err != nil {
			rt.Fatalf("missed %v: %v", missed, report.Err)
		}
		holds := func(w Hit) bool { return w.Start <= len(before) && len(before)+len(phrase) <= w.End }
		if !slices.ContainsFunc(report.Windows, holds) {
			rt.Fatal("no window holds the phrase")
		}
	})
}

func TestCancellationLeavesTheRestUnexamined(t *testing.T) {
	text := strings.Repeat("1024 2048 ", 100*slabBytes/10)
	ctx, cancel := context.WithCancel(t.Context())
	report := read(ctx, t, text, Settings{Progress: func(float64) { cancel() }})
	if len(report.Examined) == 0 || len(span.Complement(report.Examined, len(text))) == 0 || !errors.Is(report.Err, context.Canceled) {
		t.Errorf("%d slabs examined, error %v", len(report.Examined), report.Err)
	}
}

func TestAPanicOnAnyCoreClaimsNoCoverage(t *testing.T) {
	report := Models(t.Context(), &model.Model{}, []byte(strings.Repeat("word ", slabBytes)), Settings{})
	if len(report.Examined) > 0 || !errors.Is(report.Err, ErrPanic) {
		t.Errorf("got %+v", report.Report)
	}
}

func TestThoroughEncodesEveryWindow(t *testing.T) {
	report := read(t.Context(), t, strings.Repeat("17 42 99 3 ", 40), Settings{Thorough: true, KeepWindows: true})
	if len(report.Windows) < 3 || slices.ContainsFunc(report.Windows, func(w Hit) bool { return w.Detector != "encoder" }) {
		t.Errorf("got %+v", report.Windows)
	}
}
