// Package cordonadk scans what the tools of Google's Agent Development Kit return, before the model reads it.
package cordonadk

import (
	"context"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/adapter"
)

// AfterTool returns a callback that scans a tool's result and error. Callback is llmagent.AfterToolCallback,
// and the other types are inferred from it, so that this module is tied to no version of the kit.
//
// Put it first in AfterToolCallbacks: the kit stops at the first callback that returns anything.
// This one returns nothing for what passes unchanged. The kit runs no callback for a streaming tool.
func AfterTool[
	Callback ~func(ctx Context, tool Tool, args, result map[string]any, err error) (map[string]any, error),
	Context context.Context,
	Tool interface{ Name() string },
](scanner *cordon.Scanner) Callback {
	return func(ctx Context, tool Tool, _, result map[string]any, failure error) (map[string]any, error) {
		guard := adapter.Guard{Scanner: scanner, Tool: tool.Name()}
		scanned := guard.Error(ctx, failure)
		if adapter.IsRewritten(scanned) {
			return nil, scanned
		}
		if result == nil {
			return nil, nil
		}
		decision := guard.Value(ctx, result)
		object, isObject := decision.Replacement.(map[string]any)
		switch {
		case !decision.Changed:
			return nil, nil
		case failure != nil: // a replacement would turn the failure into a success
			return nil, failure
		case decision.Withheld:
			return map[string]any{"error": decision.Replacement}, nil
		case isObject:
			return object, nil
		}
		return map[string]any{"result": decision.Replacement}, nil
	}
}
