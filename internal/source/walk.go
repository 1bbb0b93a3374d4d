// Package source finds and reads the inputs that a command line names.
package source

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// A File is one input.
type File struct {
	Path string
	// Size is 0 if it is not known.
	Size int64
	// Found is set if the file was found in a folder, and not named.
	Found bool
	// Err is why the file will not be read.
	Err error
}

var (
	errSpecial = errors.New("a pipe, socket or device")
	errOutside = errors.New("a link that leads out of the folder; name it to scan it")
)

// List returns the files at paths, and those below each folder in order of
// name. It leaves out what is found under a name or relative path that matches an exclude pattern.
func List(paths, exclude []string) ([]File, error) {
	for _, pattern := range exclude {
		if _, err := path.Match(pattern, ""); err != nil {
			return nil, fmt.Errorf("--exclude %q: %w", pattern, err)
		}
	}
	var files []File
	for _, name := range paths {
		file, isFolder := named(name)
		if isFolder {
			files = append(files, walk(name, exclude)...)
		} else if name != Stdin || !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	return files, nil
}

// Named returns the one file at path. Unlike one in a folder, it may be a pipe.
func Named(path string) File {
	file, _ := named(path)
	return file
}

func named(path string) (file File, isFolder bool) {
	info, err := os.Stat(path)
	if path == Stdin {
		info, err = os.Stdin.Stat()
	}
	switch {
	case err != nil:
		return File{Path: path, Err: err}, false
	case info.Mode().IsRegular():
		return File{Path: path, Size: info.Size()}, false
	}
	return File{Path: path}, info.IsDir() && path != Stdin
}

type folder struct {
	name    string // as the user wrote it
	real    string // absolute, with no links
	exclude []string
	files   []File
}

func walk(name string, exclude []string) []File {
	f := folder{name: name, exclude: exclude}
	var err error
	if f.real, err = realPath(name); err != nil {
		return []File{{Path: name, Err: err}}
	}
	f.read(".")
	return f.files
}

func (f *folder) read(dir string) {
	entries, err := os.ReadDir(filepath.Join(f.real, dir))
	if err != nil {
		f.add(dir, 0, err)
	}
	for _, entry := range entries {
		relative := filepath.Join(dir, entry.Name())
		if f.excluded(relative) {
			continue
		}
		switch info, err := entry.Info(); {
		case err != nil:
			f.add(relative, 0, err)
		case info.IsDir():
			f.read(relative)
		case info.Mode().IsRegular():
			f.add(relative, info.Size(), nil)
		case info.Mode()&fs.ModeSymlink != 0:
			f.link(relative)
		default:
			f.add(relative, 0, errSpecial)
		}
	}
}

// link never leaves the folder, whose author could otherwise have any of the
// user's files shown in a report or sent to a reviewer. A target that the walk
// reaches by itself is not read twice, which also ends loops.
func (f *folder) link(relative string) {
	target, err := realPath(filepath.Join(f.real, relative))
	if err != nil {
		f.add(relative, 0, errors.New("a link that is broken or leads to itself"))
	} else if inside, err := filepath.Rel(f.real, target); err != nil || !filepath.IsLocal(inside) {
		f.add(relative, 0, errOutside)
	} else if f.excluded(inside) {
		f.add(relative, 0, errors.New("a link to an excluded path"))
	}
}

func (f *folder) add(relative string, size int64, err error) {
	name := filepath.Join(f.name, relative)
	if name == Stdin {
		name = "./" + name
	}
	f.files = append(f.files, File{Path: name, Size: size, Found: relative != ".", Err: err})
}

func (f *folder) excluded(relative string) bool {
	for name := filepath.ToSlash(relative); name != "."; name = path.Dir(name) {
		for _, pattern := range f.exclude {
			whole, _ := path.Match(path.Clean(pattern), name)
			base, _ := path.Match(path.Clean(pattern), path.Base(name))
			if whole || base {
				return true
			}
		}
	}
	return false
}

func realPath(name string) (string, error) {
	absolute, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}
