// Package weights reads model files in place. A model file is a safetensors
// file followed by the little-endian CRC-32 (IEEE) of all before it.
package weights

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"unsafe"
)

const (
	lengthSize   = 8
	checksumSize = 4
	metadataKey  = "__metadata__"
)

var elementSizes = map[string]int{"F32": 4, "I32": 4, "U16": 2, "I8": 1, "U8": 1}

// File is an opened model file. The slices that its getters return share the
// file's memory and must not be written to.
//
// A getter returns nil unless the tensor has exactly the type and shape asked
// for, and Err then says why. Getters are not safe for concurrent use.
type File struct {
	body    []byte
	tensors map[string]tensor
	meta    map[string]string
	err     error
}

type tensor struct {
	Type    string `json:"dtype"`
	Shape   []int  `json:"shape"`
	Offsets [2]int `json:"data_offsets"`
}

// Open checks data's checksum and the bounds of every tensor.
func Open(data string) (*File, error) {
	if binary.NativeEndian.Uint16([]byte{1, 0}) != 1 {
		return nil, errors.New("weights: big-endian processors are not supported")
	}
	if len(data) < lengthSize+checksumSize {
		return nil, errors.New("weights: the file is too short")
	}
	all := unsafe.Slice(unsafe.StringData(data), len(data))
	content, checksum := all[:len(all)-checksumSize], all[len(all)-checksumSize:]
	if crc32.ChecksumIEEE(content) != binary.LittleEndian.Uint32(checksum) {
		return nil, errors.New("weights: the file is damaged: its checksum does not match")
	}
	headerSize, rest := binary.LittleEndian.Uint64(content), content[lengthSize:]
	if headerSize > uint64(len(rest)) {
		return nil, errors.New("weights: the header is longer than the file")
	}
	f := &File{body: rest[headerSize:], tensors: map[string]tensor{}}
	if err := f.readHeader(rest[:headerSize]); err != nil {
		return nil, fmt.Errorf("weights: header: %w", err)
	}
	return f, nil
}

func (f *File) readHeader(header []byte) error {
	var entries map[string]json.RawMessage
	if err := json.Unmarshal(header, &entries); err != nil {
		return err
	}
	for name, entry := range entries {
		if name == metadataKey {
			if err := json.Unmarshal(entry, &f.meta); err != nil {
				return err
			}
			continue
		}
		var t tensor
		if err := json.Unmarshal(entry, &t); err != nil {
			return err
		}
		if !t.fits(len(f.body)) {
			return fmt.Errorf("%s: %s%v does not fit bytes %v", name, t.Type, t.Shape, t.Offsets)
		}
		f.tensors[name] = t
	}
	return nil
}

// fits reports whether t lies inside the body and fills its byte range.
func (t tensor) fits(bodySize int) bool {
	size, known := elementSizes[t.Type]
	for _, n := range t.Shape {
		if n < 0 || n > 0 && size > bodySize/n {
			return false
		}
		size *= n
	}
	start, end := t.Offsets[0], t.Offsets[1]
	return known && 0 <= start && start <= end && end <= bodySize && end-start == size
}

// Err returns the first failure of a getter, or the first one given to Failf.
func (f *File) Err() error { return f.err }

// Failf records that the file is not what its reader needs.
func (f *File) Failf(format string, args ...any) {
	if f.err == nil {
		f.err = errors.New("weights: " + fmt.Sprintf(format, args...))
	}
}

// Meta returns a metadata value, or "" if there is none.
func (f *File) Meta(key string) string { return f.meta[key] }

// Has reports whether any tensor's name starts with prefix.
func (f *File) Has(prefix string) bool {
	for name := range f.tensors {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}

// Shape returns a tensor's shape, or nil if there is no such tensor, which is
// not a failure.
func (f *File) Shape(name string) []int { return slices.Clone(f.tensors[name].Shape) }

// Dim returns a tensor's size along one axis. It fails as a getter does.
func (f *File) Dim(name string, axis int) int {
	shape := f.tensors[name].Shape
	if axis >= len(shape) {
		f.Failf("%s is missing or has no axis %d", name, axis)
		return 0
	}
	return shape[axis]
}

// F32 returns a float32 tensor.
func (f *File) F32(name string, shape ...int) []float32 { return view[float32](f, "F32", name, shape) }

// I32 returns an int32 tensor.
func (f *File) I32(name string, shape ...int) []int32 { return view[int32](f, "I32", name, shape) }

// U16 returns a uint16 tensor.
func (f *File) U16(name string, shape ...int) []uint16 { return view[uint16](f, "U16", name, shape) }

// I8 returns an int8 tensor.
func (f *File) I8(name string, shape ...int) []int8 { return view[int8](f, "I8", name, shape) }

// U8 returns a uint8 tensor.
func (f *File) U8(name string, shape ...int) []uint8 { return view[uint8](f, "U8", name, shape) }

// view may return unaligned memory, since embedded strings are not aligned.
// amd64 and arm64 allow that, and the kernels use unaligned loads.
func view[T any](f *File, dtype, name string, shape []int) []T {
	t, found := f.tensors[name]
	if !found {
		f.Failf("%s is missing", name)
		return nil
	}
	if t.Type != dtype || !slices.Equal(t.Shape, shape) {
		f.Failf("%s is %s%v, want %s%v", name, t.Type, t.Shape, dtype, shape)
		return nil
	}
	data := f.body[t.Offsets[0]:t.Offsets[1]]
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/elementSizes[dtype])
}
