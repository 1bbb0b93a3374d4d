// Package ort runs a model through ONNX Runtime's C API, loaded without cgo.
package ort

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
)

// apiVersion is that of ONNX Runtime 1.16. Later releases only add to its table.
const apiVersion = 16

// A handle is a pointer that the library owns, and a status one that is 0 on success.
type (
	handle uintptr
	status uintptr
)

// api holds the functions of OrtApi that a classifier needs, under their C names.
type api struct {
	env, allocator handle

	getErrorMessage                func(status) string
	createEnv                      func(logLevel int32, id string, env *handle) status
	disableTelemetryEvents         func(env handle) status
	createSession                  func(env handle, path string, options handle, session *handle) status
	run                            func(session, options handle, inputNames **byte, inputs *handle, inputCount uintptr, outputNames **byte, outputCount uintptr, outputs *handle) status
	createSessionOptions           func(*handle) status
	setIntraOpNumThreads           func(options handle, threads int32) status
	sessionGetInputCount           func(session handle, count *uintptr) status
	sessionGetOutputCount          func(session handle, count *uintptr) status
	sessionGetInputTypeInfo        func(session handle, index uintptr, info *handle) status
	sessionGetInputName            func(session handle, index uintptr, allocator handle, name **byte) status
	sessionGetOutputName           func(session handle, index uintptr, allocator handle, name **byte) status
	createRunOptions               func(*handle) status
	runOptionsSetTerminate         func(handle) status
	createTensorAsOrtValue         func(allocator handle, shape *int64, rank uintptr, element int32, value *handle) status
	getTensorMutableData           func(value handle, data *unsafe.Pointer) status
	castTypeInfoToTensorInfo       func(info handle, tensorInfo *handle) status
	getTensorElementType           func(tensorInfo handle, element *int32) status
	getTensorShapeElementCount     func(tensorInfo handle, count *uintptr) status
	getTensorTypeAndShape          func(value handle, tensorInfo *handle) status
	allocatorFree                  func(allocator handle, memory *byte) status
	getAllocatorWithDefaultOptions func(*handle) status
	releaseStatus                  func(status)
	releaseSession                 func(handle)
	releaseValue                   func(handle)
	releaseRunOptions              func(handle)
	releaseTypeInfo                func(handle)
	releaseTensorTypeAndShapeInfo  func(handle)
	releaseSessionOptions          func(handle)
}

// bind takes each function from its place in struct OrtApi of onnxruntime_c_api.h.
func (a *api) bind(table *[101]uintptr) {
	for index, function := range map[int]any{
		2: &a.getErrorMessage, 3: &a.createEnv, 6: &a.disableTelemetryEvents, 7: &a.createSession, 9: &a.run,
		10: &a.createSessionOptions, 24: &a.setIntraOpNumThreads,
		30: &a.sessionGetInputCount, 31: &a.sessionGetOutputCount, 33: &a.sessionGetInputTypeInfo,
		36: &a.sessionGetInputName, 37: &a.sessionGetOutputName,
		39: &a.createRunOptions, 46: &a.runOptionsSetTerminate,
		48: &a.createTensorAsOrtValue, 51: &a.getTensorMutableData, 55: &a.castTypeInfoToTensorInfo,
		60: &a.getTensorElementType, 64: &a.getTensorShapeElementCount, 65: &a.getTensorTypeAndShape,
		76: &a.allocatorFree, 78: &a.getAllocatorWithDefaultOptions,
		93: &a.releaseStatus, 95: &a.releaseSession, 96: &a.releaseValue, 97: &a.releaseRunOptions,
		98: &a.releaseTypeInfo, 99: &a.releaseTensorTypeAndShapeInfo, 100: &a.releaseSessionOptions,
	} {
		purego.RegisterFunc(function, table[index])
	}
}

// A library stays loaded, with its one environment, until the process ends.
var (
	loading sync.Mutex
	loaded  = map[string]*api{}
)

func load(path string) (*api, error) {
	loading.Lock()
	defer loading.Unlock()
	if a := loaded[path]; a != nil {
		return a, nil
	}
	// Creating the environment sends an event, before any call could turn telemetry off.
	if err := os.Setenv("ORT_DISABLE_TELEMETRY", "1"); err != nil {
		return nil, err
	}
	table, err := functionTable(path)
	if err != nil {
		return nil, fmt.Errorf("cannot load ONNX Runtime: %w", err)
	}
	a := &api{}
	a.bind(table)
	const logFatalOnly = 4 // errors come back as statuses
	if err := a.check(a.createEnv(logFatalOnly, "cordon", &a.env)); err != nil {
		return nil, err
	}
	if err := errors.Join(a.check(a.disableTelemetryEvents(a.env)), a.check(a.getAllocatorWithDefaultOptions(&a.allocator))); err != nil {
		return nil, err
	}
	loaded[path] = a
	return a, nil
}

func functionTable(path string) (*[101]uintptr, error) {
	library, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, err
	}
	entry, err := purego.Dlsym(library, "OrtGetApiBase")
	if err != nil {
		return nil, err
	}
	var getAPIBase func() *uintptr // GetApi is the first member of OrtApiBase
	var getAPI func(version uint32) *[101]uintptr
	purego.RegisterFunc(&getAPIBase, entry)
	purego.RegisterFunc(&getAPI, *getAPIBase())
	if table := getAPI(apiVersion); table != nil {
		return table, nil
	}
	return nil, fmt.Errorf("%s is older than version 1.%d", path, apiVersion)
}

func (a *api) check(s status) error {
	if s == 0 {
		return nil
	}
	defer a.releaseStatus(s)
	return fmt.Errorf("ONNX Runtime: %s", a.getErrorMessage(s))
}
