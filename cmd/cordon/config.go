package main

import (
	"github.com/alecthomas/kong"

	"github.com/cordon/cordon/internal/config"
)

// BeforeResolve puts the file and the variables under the command line. The
// file is only ever the one that the user named: a scanned folder may hold anything.
func (s *settings) BeforeResolve(parsed *kong.Context) (err error) {
	path := s.Config
	for _, step := range parsed.Path {
		if step.Flag != nil && step.Flag.Name == "config" {
			path = parsed.Value(step).String()
		}
	}
	s.command = commandName(parsed)
	s.file, err = config.Apply(parsed, path)
	return err
}

// AfterApply gives each tool a copy of the final settings, with its own on top.
func (s *settings) AfterApply() error {
	shared, byTool := *s, map[string]settings{}
	for _, pattern := range s.file.Tools() {
		err := s.file.ApplyTool(pattern)
		byTool[pattern], *s = *s, shared
		if err != nil {
			return err
		}
	}
	s.byTool = byTool
	return nil
}
