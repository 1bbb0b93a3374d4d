package unmask

// percent undoes the percent-encoded character at start. It leaves controls,
// which are more often format verbs such as %02d.
func (r *Rewriter) percent(start int) int {
	c, end := escapedUTF8(r.src, start, "%")
	if end == 0 || c < ' ' && !ordinary[c] {
		return start + 1
	}
	r.replaceRune(start, end, c, Percent)
	return end
}
