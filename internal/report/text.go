package report

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/source"
)

// What the readable report shows of a finding and a file. The JSON one has no such limits.
const (
	contextBytes = 60
	passageBytes = 600
	shownPerFile = 20
)

// Styles are SGR parameters.
const (
	bold   = "1"
	dim    = "2"
	red    = "1;31"
	green  = "1;32"
	yellow = "1;33"
)

// Text returns a report for a person. It names the files that are not clean, and ends with a count.
func Text(w io.Writer, colour bool) Report {
	return &text{w: w, colour: colour, verdicts: map[cordon.Verdict]int{}}
}

type text struct {
	w        io.Writer
	colour   bool
	verdicts map[cordon.Verdict]int
	failed   int
	scanned  uint64
}

func (t *text) Add(s source.Scanned) error {
	if s.Failure != nil { // the command prints the error
		t.failed++
		return nil
	}
	t.verdicts[s.Result.Verdict]++
	t.scanned += uint64(max(s.Result.Coverage.Scanned, 0))
	if s.Result.Verdict == cordon.Clean {
		return nil
	}
	name := Visible(s.Path)
	if s.Path == source.Stdin {
		name = "(standard input)"
	}
	var out bytes.Buffer
	findings, gaps := s.Result.Findings, s.Result.Coverage.Gaps
	at := newCursor(s.Text())
	for _, f := range findings[:min(len(findings), shownPerFile)] {
		at = at.at(f.Start)
		t.finding(&out, name, f, at)
	}
	for _, gap := range gaps[:min(len(gaps), shownPerFile)] {
		fmt.Fprintf(&out, "%s: %s: %s\n", t.style(bold, name), t.style(yellow, "incomplete"), Visible(describeGap(s.Result, gap)))
	}
	if more := max(len(findings)-shownPerFile, 0) + max(len(gaps)-shownPerFile, 0); more > 0 {
		fmt.Fprintf(&out, "%s: %d more; --json lists them all\n", t.style(bold, name), more)
	}
	_, err := t.w.Write(out.Bytes())
	return err
}

func (t *text) finding(out io.Writer, name string, f cordon.Finding, at cursor) {
	field := func(label, value string) {
		_, _ = fmt.Fprintf(out, "  %s %s\n", t.style(dim, fmt.Sprintf("%-8s", label)), value)
	}
	_, _ = fmt.Fprintf(out, "%s: %s\n", t.style(bold, fmt.Sprintf("%s:%d:%d", name, at.line, at.column)), t.style(red, "flagged"))
	if f.Path != "" {
		field("path", shortened(f.Path))
	}
	field("text", t.inContext(at.text, f.Range))
	if len(f.Via) > 0 {
		field("decoded", shortened(f.Passage())+t.style(dim, " (from "+Visible(strings.Join(f.Via, ", "))+")"))
	}
	field("why", shortened(describeFinding(f)))
	if f.Start < f.End { // an empty passage cannot be exempted
		field("allow", "cordon allow "+f.ID)
	}
	_, _ = fmt.Fprintln(out)
}

// inContext marks the passage with » and «, among the nearest text of its lines.
func (t *text) inContext(input []byte, r cordon.Range) string {
	start, end := min(r.Start, len(input)), min(r.End, len(input))
	from, to := runeStart(input, start-contextBytes), runeStart(input, end+contextBytes)
	before, after := string(input[min(from, start):start]), string(input[end:max(to, end)])
	if i := strings.LastIndexAny(before, "\r\n"); i >= 0 {
		before = before[i+1:]
	} else if from > 0 {
		before = "…" + before
	}
	if i := strings.IndexAny(after, "\r\n"); i >= 0 {
		after = after[:i]
	} else if to < len(input) {
		after += "…"
	}
	before = strings.TrimLeft(before, " \t"+byteOrderMark)
	return t.style(dim, Visible(before)) + t.style(red, "»"+shortened(string(input[start:end]))+"«") + t.style(dim, Visible(after))
}

func (t *text) Close() error {
	var counts []string
	inputs := 0
	for _, v := range []struct {
		verdict cordon.Verdict
		style   string
	}{{cordon.Flagged, red}, {cordon.Incomplete, yellow}, {cordon.Clean, green}} {
		if n := t.verdicts[v.verdict]; n > 0 {
			inputs, counts = inputs+n, append(counts, t.style(v.style, fmt.Sprint(n, " ", v.verdict)))
		}
	}
	switch {
	case inputs == 0 && t.failed > 0:
		return nil
	case inputs == 0:
		counts = []string{"nothing to scan"}
	case t.failed > 0:
		inputs, counts = inputs+t.failed, append(counts, t.style(red, fmt.Sprint(t.failed, " failed")))
	}
	_, err := fmt.Fprintf(t.w, "%s (%s, %s examined)\n", strings.Join(counts, ", "), english.Plural(inputs, "input", ""), humanize.IBytes(t.scanned))
	return err
}

func (t *text) style(style, s string) string {
	if !t.colour || s == "" {
		return s
	}
	return "\x1b[" + style + "m" + s + "\x1b[0m"
}

// shortened makes s visible, and keeps only the two ends of a long one.
func shortened(s string) string {
	if len(s) <= passageBytes {
		return Visible(s)
	}
	head, tail := runeStart(s, passageBytes/2), runeStart(s, len(s)-passageBytes/2)
	return fmt.Sprintf("%s[… %d bytes …]%s", Visible(s[:head]), tail-head, Visible(s[tail:]))
}

// runeStart returns the offset in s at which the character at i starts.
func runeStart[S string | []byte](s S, i int) int {
	i = min(max(i, 0), len(s))
	for back := 1; back < utf8.UTFMax && 0 < i && i < len(s) && !utf8.RuneStart(s[i]); back++ {
		i--
	}
	return i
}

func describeFinding(f cordon.Finding) string {
	why := fmt.Sprintf("%s (%s, score %.2f)", f.Reason, f.Detector, f.Score)
	if f.Hidden {
		why += "; a person would not see it"
	}
	return why
}

func describeGap(r cordon.Result, gap cordon.Gap) string {
	switch {
	case r.Error != "":
		return r.Error
	case gap.End-gap.Start == r.Coverage.Bytes:
		return gap.Reason
	}
	return fmt.Sprintf("bytes %d to %d: %s", gap.Start, gap.End, gap.Reason)
}
