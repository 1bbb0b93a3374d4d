// Package allowlist keeps the ids of the passages that the user has allowed.
package allowlist

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/cordon/cordon/internal/atomicfile"
	"github.com/cordon/cordon/internal/passage"
)

// Path returns the list's file, which holds an id a line.
func Path() (string, error) {
	dir, err := os.UserConfigDir()
	return filepath.Join(dir, "cordon", "allowed"), err
}

// Load returns the ids. A user who has no folder for settings, or no way into it, has none.
func Load() ([]string, error) {
	path, err := Path()
	if err == nil {
		_, err = os.Stat(path)
	}
	if err != nil {
		return nil, nil
	}
	data, err := os.ReadFile(path)
	if err == nil {
		data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	}
	if err != nil {
		return nil, fmt.Errorf("the allowed passages: %w", err)
	}
	ids := strings.Fields(string(data))
	if err := Check(ids...); err != nil {
		return nil, fmt.Errorf("%s: %w; delete that line", path, err)
	}
	return ids, nil
}

// Check says whether ids have the form of a finding's.
func Check(ids ...string) error {
	_, err := passage.NewIDSet(ids)
	return err
}

// Add puts id on the list, once.
func Add(id string) error {
	ids, err := Load()
	if err != nil || slices.Contains(ids, id) {
		return err
	}
	return save(append(ids, id))
}

// Remove takes id off the list.
func Remove(id string) error {
	ids, err := Load()
	if err != nil {
		return err
	}
	if !slices.Contains(ids, id) {
		return fmt.Errorf("%q is not allowed now; cordon allow list shows what is", id)
	}
	return save(slices.DeleteFunc(ids, func(other string) bool { return other == id }))
}

func save(ids []string) error {
	path, err := Path()
	if err != nil {
		return err
	}
	return atomicfile.Write(path, []byte(strings.Join(ids, "\n")+"\n"), 0o600)
}
