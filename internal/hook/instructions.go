package hook

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var (
	instructionFiles = []string{
		"AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md", "SKILL.md",
		".cursorrules", "copilot-instructions.md",
	}
	// Any Markdown below these is meant to instruct.
	instructionFolders = []string{"/.claude/rules/", "/.claude/commands/", "/.claude/agents/", "/.cursor/rules/"}
	// These hold other people's files.
	foreignFolders = []string{"node_modules", "bower_components", "vendor", "third_party", "site-packages", ".venv", "venv", ".git"}
)

// readsInstructions reports whether the host's own tool showed nothing but one of the user's own
// instruction files. Those get the more lenient scan, so any doubt is a no.
func (e *event) readsInstructions() bool {
	path := e.shownFile()
	if path == "" || !meantToInstruct(path) || e.name == claudeFailure || e.Get("mcp_context").IsObject() {
		return false
	}
	resolve := filepath.EvalSymlinks
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) { // a replayed event, or a host with its own files
		resolve = filepath.Abs
	}
	real, err := resolve(path)
	if err != nil || !meantToInstruct(real) || e.tool == e.host.shellTool && e.host.hidesFolder && !fileHolds(real, e.result().Str) {
		return false
	}
	return slices.ContainsFunc(e.ownFolders(), func(folder string) bool {
		folder, err := resolve(folder)
		return err == nil && holds(folder, real)
	})
}

// printsOneFile matches cat, head and sed -n on one path, in which a shell has nothing to expand.
var printsOneFile = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:cat|head(?: -n ?\d+| -\d+)?|sed -n ['"]?\d+,\d+p['"]?) +(?:([\w./-]+)|'([\w./ -]+)'|"([\w./ -]+)")$`)
})

// shownFile returns the absolute path of the one file that the call read, or "".
func (e *event) shownFile() string {
	input := e.Get("tool_input")
	var steps []string
	switch e.tool {
	case e.host.readTool:
		steps = []string{cmp.Or(input.Get("file_path").Str, input.Get("absolute_path").Str, input.Get("path").Str)}
	case e.host.shellTool:
		match := printsOneFile().FindStringSubmatch(strings.TrimSpace(input.Get("command").Str))
		if match == nil {
			return ""
		}
		for _, key := range []string{"dir_path", "directory", "workdir", "working_directory", "cwd"} {
			steps = append(steps, input.Get(key).Str)
		}
		steps = append(steps, cmp.Or(match[1:]...))
	default:
		return ""
	}
	path := e.cwd()
	for _, step := range steps {
		switch {
		case slices.Contains(pathElements(step), ".."): // after a link, it leads one way if the host cleans the path and another if not
			return ""
		case filepath.IsAbs(step):
			path = step
		default:
			path = filepath.Join(path, step)
		}
	}
	if !filepath.IsAbs(path) {
		return ""
	}
	return path
}

func (e *event) cwd() string {
	own, _ := os.Getwd() // hosts start a hook in the project
	return cmp.Or(e.Get("cwd").Str, own)
}

// fileHolds reports whether text came from the file at path.
func fileHolds(path, text string) bool {
	return text != "" && bytes.Contains(tail(path), []byte(strings.TrimSpace(text)))
}

func meantToInstruct(path string) bool {
	isForeign := func(name string) bool { return slices.Contains(foreignFolders, strings.ToLower(name)) }
	isAbove := func(folder string) bool { return strings.Contains(filepath.ToSlash(path), folder) }
	isMarkdown := filepath.Ext(path) == ".md" || filepath.Ext(path) == ".mdc"
	return !slices.ContainsFunc(pathElements(path), isForeign) &&
		(slices.Contains(instructionFiles, filepath.Base(path)) || isMarkdown && slices.ContainsFunc(instructionFolders, isAbove))
}

// ownFolders returns the project's folders and the host's.
func (e *event) ownFolders() []string {
	var folders []string
	for _, root := range e.Get("workspace_roots").Array() {
		folders = append(folders, root.Str)
	}
	if len(folders) == 0 {
		folders = append(folders, cmp.Or(os.Getenv(e.host.projectVariable), e.cwd()))
	}
	if home, err := e.host.home(); err == nil {
		folders = append(folders, home)
	}
	return folders
}

func holds(folder, realPath string) bool {
	if filepath.Dir(folder) == folder { // the root of a disk is no project
		return false
	}
	relative, err := filepath.Rel(folder, realPath)
	return err == nil && filepath.IsLocal(relative)
}

func pathElements(path string) []string { return strings.Split(filepath.ToSlash(path), "/") }
