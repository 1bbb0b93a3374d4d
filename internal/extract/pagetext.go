package extract

import (
	"github.com/cordon/cordon/internal/span"
	"github.com/cordon/cordon/internal/unmask"
)

// A passage is runs of a page's text that read as one, once the markup between them is gone.
type passage struct {
	runs []extent
	site site
}

// pageText gathers a page's text into passages.
type pageText struct {
	visible, hidden passage  // in progress
	mixed           []extent // the block in progress, with its hidden inline text in place
	turns           int      // how often mixed changes between visible and hidden
	wasHidden       bool     // the last of mixed
	hiddenRuns      []extent // of the finished hidden passages
	hiddenPassages  []aside  // as ranges of hiddenRuns
}

func (h *htmlWalker) addText(s span.Span) {
	at := h.nodes[h.top().owner]
	// In a document that is hidden as a whole, all text is alike.
	hidden := at.hidden() && !h.nodes[h.stack[0].node].hidden()
	into := &h.visible
	if hidden {
		into = &h.hidden
	}
	blank := skipSpace(h.piece.data[:s.End], s.Start) == s.End
	if !blank && hidden != h.wasHidden {
		if h.wasHidden = hidden; len(h.mixed) > 0 {
			h.turns++
		}
	}
	if !blank || len(h.mixed) > 0 {
		h.mixed = appendRun(h.mixed, s)
	}
	switch {
	case len(into.runs) > 0:
		into.runs = appendRun(into.runs, s)
	case !blank:
		into.runs, into.site = appendRun(into.runs, s), at
	}
	if !hidden && !blank {
		h.endHidden()
	}
}

func appendRun(runs []extent, s span.Span) []extent {
	if last := len(runs) - 1; last >= 0 && int(runs[last].end) == s.Start {
		runs[last].end = uint32(s.End)
		return runs
	}
	return append(grow(runs, 1), extentOf(s))
}

// breakText marks the edge of a block. A hidden block leaves the visible text around it whole.
func (h *htmlWalker) breakText() {
	if h.here().hidden() && !h.nodes[h.stack[0].node].hidden() {
		h.endHidden()
		h.endMixed()
	} else {
		h.endBlock()
	}
}

func (h *htmlWalker) endBlock() {
	h.endHidden()
	h.endMixed()
	h.readPassage(h.visible)
	h.visible.runs = h.visible.runs[:0]
}

func (h *htmlWalker) endHidden() {
	h.putOff(h.hidden)
	h.hidden.runs = h.hidden.runs[:0]
}

// endMixed keeps a sentence that is partly hidden, since an agent that
// ignores style reads it whole.
func (h *htmlWalker) endMixed() {
	if h.turns > 0 {
		h.putOff(passage{h.mixed, h.visible.site.hide()})
	}
	h.mixed, h.turns = h.mixed[:0], 0
}

func (h *htmlWalker) putOff(p passage) {
	if start := len(h.hiddenRuns); len(p.runs) > 0 {
		h.hiddenRuns = append(grow(h.hiddenRuns, len(p.runs)), p.runs...)
		h.hiddenPassages = append(grow(h.hiddenPassages, 1), aside{extent{uint32(start), uint32(len(h.hiddenRuns))}, p.site})
	}
}

func (h *htmlWalker) readHiddenText() {
	for _, p := range h.hiddenPassages {
		h.readPassage(passage{h.hiddenRuns[p.start:p.end], p.site})
	}
}

func (h *htmlWalker) readPassage(p passage) {
	if len(p.runs) == 0 || h.stop != nil {
		return
	}
	start, end := p.runs[0].start, p.runs[len(p.runs)-1].end
	joined := h.decoded(h.piece.slice(int(start), int(end)), func(r *unmask.Rewriter, _ []byte) {
		for i, run := range p.runs[1:] {
			r.Replace(int(p.runs[i].end-start), int(run.start-start), nil, unmask.Markup)
		}
	})
	h.nonBlank(joined, p.site)
}
