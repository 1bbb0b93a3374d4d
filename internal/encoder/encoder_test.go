package encoder

import (
	"maps"
	"math"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/cordon/cordon/internal/weights/weightstest"
)

// quantisationError bounds what 8-bit activations do to a logit of about unit size.
const quantisationError = 0.08

func randomIDs(n int) []uint16 {
	r, ids := rand.New(rand.NewPCG(uint64(n), 2)), make([]uint16, n)
	for i := range ids {
		ids[i] = uint16(r.IntN(vocabularySize))
	}
	return ids
}

func (m reference) expect(t *testing.T, e *Encoder, ids []uint16, mode int, full bool, wantDepth int) {
	t.Helper()
	marks := make([]float32, len(ids))
	logit, depth := e.Score(ids, mode, full, marks)
	wantLogit, wantMarks := m.score(ids, mode, wantDepth)
	if depth != wantDepth || !(math.Abs(float64(logit)-wantLogit) < quantisationError) {
		t.Errorf("%d tokens, mode %d: got %v at depth %d, want %v at %d", len(ids), mode, logit, depth, wantLogit, wantDepth)
	}
	for i, want := range wantMarks {
		if !(math.Abs(float64(marks[i])-want) < quantisationError) {
			t.Errorf("%d tokens: mark %d is %v, want %v", len(ids), i, marks[i], want)
		}
	}
}

func TestScoreFollowsTheFloatReference(t *testing.T) {
	for width, lengths := range map[int][]int{64: {64, 1, 14, 15, 31, 47}, 384: {17}} {
		m := newReference(width, 1, 3)
		e := m.load(t)
		for i, n := range lengths {
			m.expect(t, e, randomIDs(n), i%Modes, false, 4)
		}
	}
}

func TestFloorsStopEarlyByMode(t *testing.T) {
	m, ids := newReference(64, 0, 2, 3), randomIDs(9)
	m.floats("exit.0.floor")[0] = 100
	m.floats("exit.2.floor")[1] = 100
	e := m.load(t)
	for mode, depth := range []int{1, 3, 4} {
		m.expect(t, e, ids, mode, false, depth)
		m.expect(t, e, ids, mode, true, 4)
	}
}

func TestScoresDoNotDependOnOtherCalls(t *testing.T) {
	m := newReference(64, 1)
	shared := m.load(t)
	var group sync.WaitGroup
	for n := 1; n <= MaxTokens; n += 7 {
		ids := randomIDs(n)
		want, _ := m.load(t).Score(ids, 0, false, nil)
		group.Go(func() {
			for range 3 {
				shared.Score(randomIDs(MaxTokens), 1, false, nil)
				if got, _ := shared.Score(ids, 0, false, nil); got != want {
					t.Errorf("%d tokens: got %v, want %v", n, got, want)
				}
			}
		})
	}
	group.Wait()
}

func TestScoreDoesNotAllocate(t *testing.T) {
	e, ids, marks := newReference(64, 0, 1).load(t), randomIDs(5), make([]float32, 5)
	// The race detector makes a pool drop some of what it holds, so take the best run.
	for range 20 {
		if testing.AllocsPerRun(1, func() { e.Score(ids, 0, false, marks) }) == 0 {
			return
		}
	}
	t.Error("every call allocated")
}

func TestScorePanicsRatherThanCut(t *testing.T) {
	e := newReference(64, 0).load(t)
	for name, call := range map[string]func(){
		"empty":         func() { e.Score(nil, 0, false, nil) },
		"too long":      func() { e.Score(randomIDs(MaxTokens+1), 0, false, nil) },
		"unknown token": func() { e.Score([]uint16{vocabularySize}, 0, false, nil) },
		"unknown mode":  func() { e.Score(randomIDs(1), Modes, false, nil) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if recover() == nil {
					t.Error("no panic")
				}
			}()
			call()
		})
	}
}

func TestLoadRefusesAnyMissingTensor(t *testing.T) {
	tensors := newReference(64, 0, 1, 2).tensors
	for name := range tensors {
		partial := maps.Clone(tensors)
		delete(partial, name)
		f := partial.Open(t)
		if _, err := Load(f, f); err == nil {
			t.Errorf("a model without %s was accepted", name)
		}
	}
}

func TestLoadRefusesLayersThatDoNotChain(t *testing.T) {
	tensors := newReference(64, 1).tensors
	tensors.AddLinear("layer.1.down", weightstest.RandomLinear(rand.New(rand.NewPCG(1, 3)), 128, 64, 1))
	if _, err := Load(tensors.Open(t), tensors.Open(t)); err == nil || !strings.Contains(err.Error(), "layer.1.down") {
		t.Errorf("got %v, want an error naming the layer", err)
	}
}
