package hook

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tailscale/hujson"
)

// editSettings leaves every byte that edit does not change, and writes nothing if that is all of them.
func (h *Host) editSettings(path string, edit func(root node) error) (bool, error) {
	target, mode, err := resolve(path)
	if err != nil {
		return false, err
	}
	data, err := os.ReadFile(target)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	text, hadMark := bytes.CutPrefix(data, []byte(byteOrderMark))
	if len(bytes.TrimSpace(text)) == 0 {
		text = []byte("{}\n")
	}
	root, err := h.parseSettings(text)
	if err == nil {
		err = edit(root)
	}
	if err != nil {
		return false, fmt.Errorf("%s was left as it is: %w", path, err)
	}
	edited := root.Pack()
	if bytes.Equal(edited, text) {
		return false, nil
	}
	if hadMark {
		edited = append([]byte(byteOrderMark), edited...)
	}
	return true, replaceFile(target, edited, mode)
}

func (h *Host) parseSettings(text []byte) (node, error) {
	value, err := hujson.Parse(bytes.Clone(text))
	if err != nil {
		return node{}, err
	}
	standard := value.Clone()
	standard.Standardize()
	switch {
	case value.Value.Kind() != '{':
		return node{}, errors.New("it is not a JSON object")
	case !h.allowsComments && !value.IsStandard():
		return node{}, errors.New("it has comments or trailing commas, which this host does not read")
	case !validJSON(standard.String()):
		return node{}, errors.New("it repeats a key")
	}
	return newRoot(&value, text), nil
}

// resolve follows links, so that they stay links.
func resolve(path string) (target string, mode fs.FileMode, err error) {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
		return path, 0o600, nil
	}
	if target, err = filepath.EvalSymlinks(path); err != nil {
		return "", 0, fmt.Errorf("following %s: %w", path, err)
	}
	info, err := os.Stat(target)
	if err != nil {
		return "", 0, err
	}
	if !info.Mode().IsRegular() {
		return "", 0, fmt.Errorf("%s is not a regular file", path)
	}
	return target, info.Mode().Perm(), nil
}

// replaceFile renames a whole new file into place, so that a running host never reads half of one.
func replaceFile(path string, data []byte, mode fs.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".cordon-*")
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err = errors.Join(err, file.Chmod(mode), file.Sync(), file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}
