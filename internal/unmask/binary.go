package unmask

// decodeBits reads digits as bytes of eight bits each, if all are 0 or 1.
func (s *scratch) decodeBits(digits []byte) {
	s.decoded = s.decoded[:0]
	var b byte
	for i, digit := range digits {
		if digit > '1' {
			return
		}
		if b = b<<1 | (digit - '0'); i%8 == 7 {
			s.decoded = append(s.decoded, b)
		}
	}
	s.text = appendReadable(s.text, s.decoded)
}
