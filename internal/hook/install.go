package hook

import (
	"encoding/json/v2"
	"errors"
	"fmt"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"al.essio.dev/pkg/shellescape"
	"github.com/tailscale/hujson"
)

// A Command is how a host is to run the hook.
type Command struct {
	// Program is the absolute path of the binary, and Flags follow the host's name.
	Program string
	Flags   []string
	// Deadline is the hook's own. The host is told to wait well beyond it.
	Deadline time.Duration
}

const timeoutMargin = 30 * time.Second

// Install adds the hook to the settings at path, or brings it up to date. It reports whether they changed.
func (h *Host) Install(path string, c Command) (bool, error) {
	line, err := h.commandLine(c)
	if err != nil {
		return false, err
	}
	timeout := int64((c.Deadline + timeoutMargin) / h.timeoutUnit)
	return h.editSettings(path, func(root node) error {
		if h.flat && !root.has("version") {
			root.set("version", "1")
		}
		hooks, err := root.member("hooks", "{}")
		if err != nil {
			return err
		}
		for _, event := range h.events {
			list, err := hooks.member(event, "[]")
			if err != nil {
				return err
			}
			own := slices.DeleteFunc(h.handlers(list), func(n node) bool { return !h.isOwn(n, c.Program) })
			if len(own) == 0 {
				own = append(own, h.addHandler(list))
			}
			for _, handler := range own {
				handler.set("command", quote(line))
				handler.set("timeout", fmt.Sprint(timeout))
			}
		}
		return nil
	})
}

// Uninstall removes the hook, and the lists that held nothing else. It reports whether the settings changed.
func (h *Host) Uninstall(path, program string) (bool, error) {
	isOwn := func(n node) bool { return h.isOwn(n, program) }
	isOwnGroup := func(group node) bool { return group.get("hooks").prune(isOwn) }
	if h.flat {
		isOwnGroup = isOwn
	}
	return h.editSettings(path, func(root node) error {
		root.prune(func(hooks node) bool {
			return hooks.key == "hooks" && hooks.prune(func(list node) bool {
				return slices.Contains(h.events, list.key) && list.prune(isOwnGroup)
			})
		})
		return nil
	})
}

func (h *Host) handlers(list node) []node {
	if h.flat {
		return list.children()
	}
	var all []node
	for _, group := range list.children() {
		all = append(all, group.get("hooks").children()...)
	}
	return all
}

func (h *Host) addHandler(list node) node {
	if h.flat {
		return list.add("", "{}")
	}
	group := list.add("", "{}")
	group.set("matcher", `".*"`)
	handler := group.add("hooks", "[]").add("", "{}")
	handler.set("type", `"command"`)
	return handler
}

// isOwn knows the hook wherever its binary was, but leaves the user's pipelines and wrappers alone.
func (h *Host) isOwn(handler node, program string) bool {
	const word = `(?:'[^']*'|"[^"]*"|[^\s'";&|<>])+`
	literal, _ := handler.get("command").value().(hujson.Literal)
	match := regexp.MustCompile(`^(` + word + `) +hook +` + h.name + `(?: +` + word + `)*$`).FindStringSubmatch(literal.String())
	if match == nil {
		return false
	}
	name := match[1][strings.LastIndexAny(match[1], `/\`)+1:]
	return match[1] == shellWord(program) || strings.HasPrefix(strings.Trim(name, `'"`), "cordon")
}

func (h *Host) commandLine(c Command) (string, error) {
	words := slices.Concat([]string{c.Program, "hook", h.name}, c.Flags)
	for i, word := range words {
		if words[i] = shellWord(word); runtime.GOOS == "windows" && strings.Contains(words[i], "'") {
			return "", errors.New("hosts on Windows do not agree on quoting; use paths without spaces or punctuation")
		}
	}
	return strings.Join(words, " "), nil
}

// shellWord also parts a $ from what follows, since hosts expand $NAME without regard to quotes.
func shellWord(word string) string {
	if runtime.GOOS == "windows" {
		word = strings.ReplaceAll(word, `\`, "/")
	}
	return strings.ReplaceAll(shellescape.Quote(word), "$", "$''")
}

func quote(text string) string {
	quoted, _ := json.Marshal(strings.ToValidUTF8(text, "\ufffd")) // valid UTF-8 always serialises
	return string(quoted)
}
