package weights_test

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/cordon/cordon/internal/weights"
	"github.com/cordon/cordon/internal/weights/weightstest"
)

var sample = weightstest.Seal(`{"__metadata__": {"model": "toy"},
	"i8":  {"dtype": "I8",  "shape": [1],    "data_offsets": [0, 1]},
	"f32": {"dtype": "F32", "shape": [1, 2], "data_offsets": [1, 9]},
	"i32": {"dtype": "I32", "shape": [1],    "data_offsets": [9, 13]},
	"u16": {"dtype": "U16", "shape": [1],    "data_offsets": [13, 15]},
	"u8":  {"dtype": "U8",  "shape": [2],    "data_offsets": [15, 17]}}  `,
	[]byte("\xff"+"\x00\x00\x80\x3f\x00\x00\x00\xc0"+"\xfe\xff\xff\xff"+"\x01\x02"+"\x07\xf0"))

func open(t *testing.T) *weights.File {
	t.Helper()
	f, err := weights.Open(sample)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func expect[T comparable](t *testing.T, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestGetters(t *testing.T) {
	f := open(t)
	expect(t, f.I8("i8", 1), -1)
	expect(t, f.F32("f32", 1, 2), 1, -2)
	expect(t, f.I32("i32", 1), -2)
	expect(t, f.U16("u16", 1), 0x0201)
	expect(t, f.U8("u8", 2), 7, 0xf0)
	expect(t, f.Shape("f32"), 1, 2)
	expect(t, f.Shape("absent"))
	expect(t, []int{f.Dim("f32", 1)}, 2)
	expect(t, []string{f.Meta("model"), f.Meta("absent")}, "toy", "")
	if err := f.Err(); err != nil {
		t.Error(err)
	}
}

func TestTensorsAreNotCopied(t *testing.T) {
	if &open(t).U8("u8", 2)[0] != unsafe.StringData(sample[len(sample)-6:]) {
		t.Error("the tensor is not the file's own memory")
	}
}

func TestTheFirstFailureSticks(t *testing.T) {
	for want, get := range map[string]func(*weights.File) int{
		"absent is missing":               func(f *weights.File) int { return len(f.F32("absent", 1)) },
		"f32 is F32[1 2], want F32[2 1]":  func(f *weights.File) int { return len(f.F32("f32", 2, 1)) },
		"i32 is I32[1], want F32[1]":      func(f *weights.File) int { return len(f.F32("i32", 1)) },
		"f32 is missing or has no axis 2": func(f *weights.File) int { return f.Dim("f32", 2) },
	} {
		f := open(t)
		size := get(f)
		f.I8("i8", 1)
		f.I8("later", 1)
		if size != 0 || f.Err() == nil || !strings.Contains(f.Err().Error(), want) {
			t.Errorf("got size %d and %v, want 0 and %q", size, f.Err(), want)
		}
	}
}

func TestAnyChangedOrMissingByteIsRefused(t *testing.T) {
	for i := range len(sample) {
		changed := []byte(sample)
		changed[i] ^= 1
		if _, err := weights.Open(string(changed)); err == nil {
			t.Errorf("a change at byte %d was accepted", i)
		}
		if _, err := weights.Open(sample[:i]); err == nil {
			t.Errorf("a cut at byte %d was accepted", i)
		}
	}
}

func TestBadHeadersAreRefusedDespiteTheirChecksum(t *testing.T) {
	for _, entry := range []string{
		`{"dtype": "F32", "shape": [3], "data_offsets": [0, 12]}`,
		`{"dtype": "F32", "shape": [2], "data_offsets": [4, 12]}`,
		`{"dtype": "F32", "shape": [2], "data_offsets": [0, 4]}`,
		`{"dtype": "F32", "shape": [1], "data_offsets": [-4, 0]}`,
		`{"dtype": "F32", "shape": [-1, -1], "data_offsets": [0, 4]}`,
		`{"dtype": "F32", "shape": [4611686018427387905], "data_offsets": [0, 4]}`,
		`{"dtype": "F64", "shape": [1], "data_offsets": [0, 8]}`,
		`{"dtype": "F32"`,
		`7`,
	} {
		if _, err := weights.Open(weightstest.Seal(`{"t": `+entry+`}`, make([]byte, 8))); err == nil {
			t.Errorf("%s was accepted", entry)
		}
	}
	overlong := binary.LittleEndian.AppendUint64(nil, 1<<63)
	if _, err := weights.Open(string(binary.LittleEndian.AppendUint32(overlong, crc32.ChecksumIEEE(overlong)))); err == nil {
		t.Error("a header longer than the file was accepted")
	}
}
