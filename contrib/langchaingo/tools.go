// Package cordonlangchain scans what LangChainGo tools return, before the model reads it.
package cordonlangchain

import (
	"context"

	"github.com/tmc/langchaingo/tools"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/adapter"
)

// Tools returns the given tools with their results and errors scanned.
func Tools(scanner *cordon.Scanner, list ...tools.Tool) []tools.Tool {
	guarded := make([]tools.Tool, len(list))
	for i, tool := range list {
		guarded[i] = guardedTool{tool, scanner}
	}
	return guarded
}

type guardedTool struct {
	tools.Tool
	scanner *cordon.Scanner
}

func (t guardedTool) Call(ctx context.Context, input string) (string, error) {
	guard := adapter.Guard{Scanner: t.scanner, Tool: t.Name()}
	result, err := t.Tool.Call(ctx, input)
	if result != "" {
		result = guard.Text(ctx, result)
	}
	return result, guard.Error(ctx, err)
}
