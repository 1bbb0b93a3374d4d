package main

import (
	"time"

	"github.com/cordon/cordon"
)

// settings is the options that all commands share.
type settings struct {
	OnFlag       cordon.Action
	OnIncomplete cordon.Action
	OnMedia      cordon.Action
	MaxBytes     int
	Timeout      time.Duration
}

// options returns the library's form of the settings.
func (s *settings) options() (cordon.Options, error) {
	return cordon.Options{OnFlag: s.OnFlag, OnIncomplete: s.OnIncomplete, OnMedia: s.OnMedia, MaxBytes: s.MaxBytes, Timeout: s.Timeout}, nil
}

func (s *settings) scanner() (*cordon.Scanner, error) {
	options, err := s.options()
	if err != nil {
		return nil, err
	}
	return cordon.NewWith(options)
}
