package ort

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A Session is a loaded model that takes rows of integers and returns floats. It is safe for concurrent use.
type Session struct {
	// Inputs and Outputs are the names in the graph.
	Inputs, Outputs []string

	*api
	inputTypes              []int32
	inputNames, outputNames []*byte // C strings that the library allocated
	open                    sync.RWMutex
	session                 handle
}

// Open loads the model at path with the shared library at library.
func Open(library, path string) (*Session, error) {
	a, err := load(library)
	if err != nil {
		return nil, err
	}
	var options handle
	if err := a.check(a.createSessionOptions(&options)); err != nil {
		return nil, err
	}
	defer a.releaseSessionOptions(options)
	// The library's default takes every core of the machine, whatever this process was given.
	if err := a.check(a.setIntraOpNumThreads(options, int32(runtime.GOMAXPROCS(0)))); err != nil {
		return nil, err
	}
	s := &Session{api: a}
	if err := a.check(a.createSession(a.env, path, options, &s.session)); err != nil {
		return nil, err
	}
	if err := s.describe(); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Session) describe() error {
	var inputs, outputs uintptr
	if err := errors.Join(s.check(s.sessionGetInputCount(s.session, &inputs)), s.check(s.sessionGetOutputCount(s.session, &outputs))); err != nil {
		return err
	}
	for i := range inputs {
		var name *byte
		if err := s.check(s.sessionGetInputName(s.session, i, s.allocator, &name)); err != nil {
			return err
		}
		s.inputNames, s.Inputs = append(s.inputNames, name), append(s.Inputs, unix.BytePtrToString(name))
		element, err := s.inputType(i)
		if err != nil {
			return err
		}
		s.inputTypes = append(s.inputTypes, element)
	}
	for i := range outputs {
		var name *byte
		if err := s.check(s.sessionGetOutputName(s.session, i, s.allocator, &name)); err != nil {
			return err
		}
		s.outputNames, s.Outputs = append(s.outputNames, name), append(s.Outputs, unix.BytePtrToString(name))
	}
	return nil
}

func (s *Session) inputType(index uintptr) (element int32, err error) {
	var info, tensorInfo handle
	if err := s.check(s.sessionGetInputTypeInfo(s.session, index, &info)); err != nil {
		return 0, err
	}
	defer s.releaseTypeInfo(info)
	if err := s.check(s.castTypeInfoToTensorInfo(info, &tensorInfo)); err != nil {
		return 0, err
	}
	if tensorInfo != 0 {
		err = s.check(s.getTensorElementType(tensorInfo, &element))
	}
	if err == nil && element != int32Element && element != int64Element {
		err = errors.New("the model has an input that is not a tensor of integers")
	}
	return element, err
}

// Run gives each of Inputs its row, as a batch of one, and returns Outputs[output], flattened.
func (s *Session) Run(ctx context.Context, rows [][]int64, output int) ([]float32, error) {
	s.open.RLock()
	defer s.open.RUnlock()
	if s.session == 0 {
		return nil, errors.New("the model is closed")
	}
	inputs := make([]handle, len(s.Inputs))
	for i := range inputs {
		var err error
		if inputs[i], err = s.newTensor(rows[i], s.inputTypes[i]); err != nil {
			return nil, err
		}
		defer s.releaseValue(inputs[i])
	}
	var options, result handle
	if err := s.check(s.createRunOptions(&options)); err != nil {
		return nil, err
	}
	defer s.releaseRunOptions(options)
	defer s.terminateWith(ctx, options)()
	ran := s.run(s.session, options, unsafe.SliceData(s.inputNames), unsafe.SliceData(inputs), uintptr(len(inputs)), &s.outputNames[output], 1, &result)
	if err := s.check(ran); err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	defer s.releaseValue(result)
	return s.floats(result)
}

// terminateWith ends a run when ctx ends. Once stop returns, options may be released.
func (s *Session) terminateWith(ctx context.Context, options handle) (stop func()) {
	terminated := make(chan struct{})
	prevent := context.AfterFunc(ctx, func() {
		defer close(terminated)
		_ = s.check(s.runOptionsSetTerminate(options)) // at worst the run finishes
	})
	return func() {
		if !prevent() {
			<-terminated
		}
	}
}

// Close waits for the runs in progress and frees the model.
func (s *Session) Close() (err error) {
	s.open.Lock()
	defer s.open.Unlock()
	if s.session == 0 {
		return nil
	}
	for _, name := range slices.Concat(s.inputNames, s.outputNames) {
		err = errors.Join(err, s.check(s.allocatorFree(s.allocator, name)))
	}
	s.releaseSession(s.session)
	s.session, s.inputNames, s.outputNames = 0, nil, nil
	return err
}
