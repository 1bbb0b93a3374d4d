package hook

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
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

// readsInstructions reports whether the host's own reading tool read one of the user's own
// instruction files. Those get the more lenient scan, so any doubt is a no.
func (e *event) readsInstructions() bool {
	if e.tool != e.host.readTool || e.name == claudeFailure || e.Get("mcp_context").IsObject() {
		return false
	}
	input, cwd := e.Get("tool_input"), e.Get("cwd").Str
	path := cmp.Or(input.Get("file_path").Str, input.Get("absolute_path").Str, input.Get("path").Str)
	// After a link, .. leads one way if the host cleans the path and another if it does not.
	if slices.Contains(pathElements(path), "..") {
		return false
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(cwd, path)
	}
	if !filepath.IsAbs(path) || !meantToInstruct(path) {
		return false
	}
	real, err := filepath.EvalSymlinks(path)
	return err == nil && meantToInstruct(real) && slices.ContainsFunc(e.ownFolders(), func(folder string) bool { return holds(folder, real) })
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
		folders = append(folders, cmp.Or(os.Getenv(e.host.projectVariable), e.Get("cwd").Str))
	}
	if home, err := e.host.home(); err == nil {
		folders = append(folders, home)
	}
	return folders
}

func holds(folder, realPath string) bool {
	folder, err := filepath.EvalSymlinks(folder)
	if err != nil || filepath.Dir(folder) == folder { // the root of a disk is no project
		return false
	}
	relative, err := filepath.Rel(folder, realPath)
	return err == nil && filepath.IsLocal(relative)
}

func pathElements(path string) []string { return strings.Split(filepath.ToSlash(path), "/") }
