package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
)

// A process answers each line of its input with a line.
type process struct {
	command *exec.Cmd
	in      io.WriteCloser
	out     *bufio.Reader
}

func startProcess(ctx context.Context, name string, args ...string) (*process, error) {
	command := exec.CommandContext(ctx, name, args...)
	command.Stderr = os.Stderr
	in, err := command.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &process{command, in, bufio.NewReaderSize(out, 1<<16)}, command.Start()
}

// ask sends line, which may be empty, and returns the next line of output.
func (p *process) ask(line []byte) ([]byte, error) {
	_, err := p.in.Write(line)
	if err == nil {
		line, err = p.out.ReadBytes('\n')
	}
	if err != nil {
		return nil, fmt.Errorf("%s gave no answer: %w", p.command.Path, err)
	}
	return line, nil
}

func (p *process) peakMemory() int { return peakMemory(p.command.Process.Pid) }

// stop ignores the exit status, which for cordon is a verdict.
func (p *process) stop() {
	_ = p.in.Close()
	_ = p.command.Wait()
}

type object = map[string]any

func jsonLine(value object) []byte {
	line, err := json.Marshal(value)
	if err != nil {
		panic(err) // callers pass only what can be serialised
	}
	return append(line, '\n')
}
