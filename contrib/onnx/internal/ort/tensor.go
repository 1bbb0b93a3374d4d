package ort

import (
	"errors"
	"slices"
	"unsafe"
)

// Values of ONNXTensorElementDataType.
const (
	floatElement = 1
	int32Element = 6
	int64Element = 7
)

// newTensor copies row into the library's memory, so that it holds no Go pointer.
func (a *api) newTensor(row []int64, element int32) (handle, error) {
	var tensor handle
	var data unsafe.Pointer
	shape := [2]int64{1, int64(len(row))}
	if err := a.check(a.createTensorAsOrtValue(a.allocator, &shape[0], 2, element, &tensor)); err != nil {
		return 0, err
	}
	if err := a.check(a.getTensorMutableData(tensor, &data)); err != nil {
		a.releaseValue(tensor)
		return 0, err
	}
	if element == int64Element {
		copy(unsafe.Slice((*int64)(data), len(row)), row)
		return tensor, nil
	}
	narrow := unsafe.Slice((*int32)(data), len(row))
	for i, value := range row {
		narrow[i] = int32(value)
	}
	return tensor, nil
}

func (a *api) floats(tensor handle) ([]float32, error) {
	var info handle
	if err := a.check(a.getTensorTypeAndShape(tensor, &info)); err != nil {
		return nil, err
	}
	defer a.releaseTensorTypeAndShapeInfo(info)
	var element int32
	var count uintptr
	var data unsafe.Pointer
	if err := errors.Join(
		a.check(a.getTensorElementType(info, &element)),
		a.check(a.getTensorShapeElementCount(info, &count)),
		a.check(a.getTensorMutableData(tensor, &data)),
	); err != nil {
		return nil, err
	}
	if element != floatElement {
		return nil, errors.New("the model's output is not of 32-bit floats")
	}
	return slices.Clone(unsafe.Slice((*float32)(data), count)), nil
}
