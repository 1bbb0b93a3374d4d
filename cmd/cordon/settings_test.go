package main

import (
	"os"
	"testing"

	"github.com/cordon/cordon"
)

func TestLogPolicyRecordsOnlyWhereNoResultsArePrinted(t *testing.T) {
	byTool := map[string]settings{"search": {OnFlag: cordon.Log}}
	for name, c := range map[string]struct {
		settings settings
		records  bool
	}{
		"proxy":     {settings{command: "mcp", OnFlag: cordon.Log}, true},
		"one tool":  {settings{command: "serve", byTool: byTool}, true},
		"blocking":  {settings{command: "serve"}, false},
		"scan":      {settings{command: "scan", OnFlag: cordon.Log}, false},
		"asked for": {settings{command: "scan", AuditLog: "-"}, true},
	} {
		if log, err := c.settings.audit(); err != nil || (log == os.Stderr) != c.records {
			t.Errorf("%s: got %v, %v", name, log, err)
		}
	}
}
