// Package cordoneino scans what Eino tools return, before the model reads it.
package cordoneino

import (
	"context"
	"strings"

	"github.com/cloudwego/eino/compose"
	"github.com/cloudwego/eino/schema"

	"github.com/cordon/cordon"
	"github.com/cordon/cordon/internal/adapter"
)

// Middleware scans the results and errors of all four kinds of tool. A stream is read to
// its end and scanned whole before any piece is released.
func Middleware(scanner *cordon.Scanner) compose.ToolMiddleware {
	return compose.ToolMiddleware{
		Invokable:          wrap[compose.InvokableToolEndpoint](scanner, text),
		Streamable:         wrap[compose.StreamableToolEndpoint](scanner, textStream),
		EnhancedInvokable:  wrap[compose.EnhancedInvokableToolEndpoint](scanner, parts),
		EnhancedStreamable: wrap[compose.EnhancedStreamableToolEndpoint](scanner, partsStream),
	}
}

func wrap[Endpoint ~func(context.Context, *compose.ToolInput) (*Output, error), Output any](
	scanner *cordon.Scanner, scan func(context.Context, adapter.Guard, Output) (Output, error),
) func(Endpoint) Endpoint {
	return func(next Endpoint) Endpoint {
		return func(ctx context.Context, input *compose.ToolInput) (*Output, error) {
			guard := adapter.Guard{Scanner: scanner, Tool: input.Name}
			output, err := next(ctx, input)
			if err != nil || output == nil {
				return nil, scanError(ctx, guard, err)
			}
			scanned, err := scan(ctx, guard, *output)
			if err != nil {
				return nil, scanError(ctx, guard, err)
			}
			return &scanned, nil
		}
	}
}

// scanError leaves interrupts alone: they are for the application, which needs them to resume.
func scanError(ctx context.Context, guard adapter.Guard, err error) error {
	_, isRerun := compose.IsInterruptRerunError(err)
	if _, isInterrupt := compose.ExtractInterruptInfo(err); isRerun || isInterrupt {
		return err
	}
	return guard.Error(ctx, err)
}

func text(ctx context.Context, guard adapter.Guard, output compose.ToolOutput) (compose.ToolOutput, error) {
	output.Result = guard.Text(ctx, output.Result)
	return output, nil
}

func textStream(ctx context.Context, guard adapter.Guard, output compose.StreamToolOutput) (compose.StreamToolOutput, error) {
	held, err := hold(ctx, output.Result, func(piece string) (int, error) { return len(piece), nil })
	if err != nil {
		return output, err
	}
	whole := strings.Join(held.pieces, "")
	if released := guard.Text(ctx, whole); released != whole {
		held.pieces = []string{released}
	}
	output.Result = held.release(ctx, guard)
	return output, nil
}

func parts(ctx context.Context, guard adapter.Guard, output compose.EnhancedInvokableToolOutput) (compose.EnhancedInvokableToolOutput, error) {
	output.Result = scanParts(ctx, guard, output.Result)
	return output, nil
}

func partsStream(ctx context.Context, guard adapter.Guard, output compose.EnhancedStreamableToolOutput) (compose.EnhancedStreamableToolOutput, error) {
	held, err := hold(ctx, output.Result, resultSize)
	if err != nil {
		return output, err
	}
	whole, err := schema.ConcatToolResults(held.pieces)
	if err != nil {
		return output, err
	}
	if released := scanParts(ctx, guard, whole); released != whole {
		held.pieces = []*schema.ToolResult{released}
	}
	output.Result = held.release(ctx, guard)
	return output, nil
}
