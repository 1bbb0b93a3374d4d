package recent

import (
	"strings"
	"testing"
)

func TestBounds(t *testing.T) {
	c := New(3, 10, func(value string) int { return len(value) })
	for _, step := range []struct{ key, value, kept string }{
		{"a", "1234", "a"}, {"b", "1234", "ab"},
		{"b", "123456", "ab"}, // the old value's bytes are given back
		{"c", "1", "bc"}, {"d", "", "bcd"}, {"e", "", "cde"},
		{"c", "12345678901", "de"},
	} {
		c.Add(KeyOf(step.key), step.value)
		var kept string
		for key := range strings.SplitSeq("abcde", "") {
			if _, ok := c.Get(KeyOf(key)); ok {
				kept += key
			}
		}
		if kept != step.kept {
			t.Fatalf("after %s=%s, it holds %s, not %s", step.key, step.value, kept, step.kept)
		}
	}
}

func TestKeysKeepFieldsApart(t *testing.T) {
	if KeyOf("ab", "c") == KeyOf("a", "bc") {
		t.Error("the keys are equal")
	}
}
