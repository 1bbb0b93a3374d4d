package hook

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/tailscale/hujson"

	"github.com/cordon/cordon/internal/atomicfile"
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
	return true, atomicfile.Write(target, edited, mode)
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
