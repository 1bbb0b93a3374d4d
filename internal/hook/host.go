package hook

import (
	"os"
	"path/filepath"
	"time"

	"github.com/tidwall/gjson"
)

// A Host is a coding agent that runs hooks.
type Host struct {
	name      string
	events    []string
	resultKey string
	answer    func(*event, outcome) object

	// readTool reads one file, and shellTool runs a command.
	readTool, shellTool string
	// hidesFolder is set if an event does not say where a command ran.
	hidesFolder bool
	// projectVariable names the project's folder, which the event's cwd may have left.
	projectVariable string
	// note takes the user's words and the agent's calls from one record of a transcript.
	note func(*history, gjson.Result)

	// folder, in the user's home or a project, holds settingsFile.
	folder, settingsFile string
	// homeVariable moves the user's folder to its value, joined with homeSuffix.
	homeVariable, homeSuffix string
	timeoutUnit              time.Duration
	allowsComments           bool
	// flat settings have a version, and list their commands without matcher groups.
	flat bool
}

const claudeFailure = "PostToolUseFailure"

var (
	claudeCode = &Host{
		name: "claude-code", events: []string{"PostToolUse", claudeFailure}, resultKey: "tool_response", answer: answerClaude,
		readTool: "Read", shellTool: "Bash", projectVariable: "CLAUDE_PROJECT_DIR", note: noteClaude,
		folder: ".claude", settingsFile: "settings.json", homeVariable: "CLAUDE_CONFIG_DIR", timeoutUnit: time.Second,
	}
	gemini = &Host{
		name: "gemini", events: []string{"AfterTool"}, resultKey: "tool_response", answer: answerGemini,
		readTool: "read_file", shellTool: "run_shell_command", projectVariable: "GEMINI_PROJECT_DIR", note: noteGemini,
		folder: ".gemini", settingsFile: "settings.json", homeVariable: "GEMINI_CLI_HOME", homeSuffix: ".gemini",
		timeoutUnit: time.Millisecond, allowsComments: true,
	}
	codex = &Host{
		name: "codex", events: []string{"PostToolUse"}, resultKey: "tool_response", answer: answerCodex,
		readTool: "read_file", shellTool: "Bash", hidesFolder: true, note: noteCodex,
		folder: ".codex", settingsFile: "hooks.json", homeVariable: "CODEX_HOME", timeoutUnit: time.Second,
	}
	cursor = &Host{
		name: "cursor", events: []string{"postToolUse"}, resultKey: "tool_output", answer: answerCursor,
		readTool: "Read", shellTool: "Shell", note: noteClaude,
		folder: ".cursor", settingsFile: "hooks.json", timeoutUnit: time.Second, flat: true,
	}
)

// Named returns the host with that name, or nil.
func Named(name string) *Host {
	for _, host := range []*Host{claudeCode, gemini, codex, cursor} {
		if host.name == name {
			return host
		}
	}
	return nil
}

// home returns the host's own folder for this user.
func (h *Host) home() (string, error) {
	if moved := os.Getenv(h.homeVariable); moved != "" {
		return filepath.Join(moved, h.homeSuffix), nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, h.folder), err
}

// Settings returns the path of the user's settings, or of those in the current folder.
func (h *Host) Settings(project bool) (string, error) {
	if project {
		return filepath.Abs(filepath.Join(h.folder, h.settingsFile))
	}
	home, err := h.home()
	return filepath.Join(home, h.settingsFile), err
}
