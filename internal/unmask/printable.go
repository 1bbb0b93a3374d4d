package unmask

// Printable undoes quoted-printable in src, on which r has begun. It yields
// bytes, in whatever charset they were. A malformed escape stays as it is.
func Printable(r *Rewriter, src []byte) {
	each(src, '=', func(i int) int {
		if c, end := fixedHex(src, i+1, 2); end > 0 {
			r.Replace(i, end, []byte{byte(c)}, QuotedPrintable)
			return end
		}
		end := blanks.skip(src, i+1)
		if n := lineBreak(src, end); n > 0 {
			end += n
			r.Replace(i, end, nil, QuotedPrintable)
		}
		return end
	})
}
