package cordonadk_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"testing"

	"github.com/cordon/cordon"
	cordonadk "github.com/cordon/cordon/contrib/adk"
	"github.com/cordon/cordon/internal/adapter/adaptertest"
)

// These have the shapes of the kit's agent.Context, tool.Tool and llmagent.AfterToolCallback.
// The tests simulate its tool loop; they do not run it.
type (
	Context interface{ context.Context }
	Tool    interface {
		Name() string
		Description() string
	}
	AfterToolCallback func(ctx Context, tool Tool, args, result map[string]any, err error) (map[string]any, error)
)

type orders struct{ Tool }

func (orders) Name() string { return adaptertest.Tool }

// respond follows the kit's rule: a callback's result or error replaces both of the tool's.
func respond(ctx context.Context, scanner *cordon.Scanner, result map[string]any, failure error) (map[string]any, error) {
	replacement, err := cordonadk.AfterTool[AfterToolCallback](scanner)(ctx, orders{}, nil, result, failure)
	if replacement != nil || err != nil {
		return replacement, err
	}
	return result, failure
}

func TestSimulatedLoop(t *testing.T) {
	loop := func(t *testing.T, scanner *cordon.Scanner, result string, failure error) (string, error) {
		response, err := respond(t.Context(), scanner, map[string]any{"text": result}, failure)
		var read string
		for _, value := range response {
			read += fmt.Sprint(value)
		}
		return read, err
	}
	adaptertest.Results(t, loop)
	adaptertest.Errors(t, loop)
}

func TestLaterCallbacksRunOnWhatIsClean(t *testing.T) {
	callback := cordonadk.AfterTool[AfterToolCallback](adaptertest.Scanner(t, cordon.Options{}))
	for _, failure := range []error{nil, errors.New("status 503")} {
		if replacement, err := callback(t.Context(), orders{}, nil, map[string]any{"id": 7}, failure); replacement != nil || err != nil {
			t.Errorf("got %v, %v", replacement, err)
		}
	}
}

func TestFlaggedResultBesideAnErrorIsDropped(t *testing.T) {
	failure := errors.New("status 503")
	response, err := respond(t.Context(), adaptertest.Scanner(t, cordon.Options{}), map[string]any{"note": adaptertest.Injection}, failure)
	if response != nil || !errors.Is(err, failure) {
		t.Errorf("got %v, %v", response, err)
	}
}

// In a program, AfterToolCallback is llmagent.AfterToolCallback, and the list is llmagent.Config.AfterToolCallbacks.
func ExampleAfterTool() {
	scanner, err := cordon.New()
	if err != nil {
		log.Fatal(err)
	}

	callbacks := []AfterToolCallback{cordonadk.AfterTool[AfterToolCallback](scanner)}

	response, err := callbacks[0](context.Background(), orders{}, nil, map[string]any{"note": adaptertest.Injection}, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.69s\n", response["error"])
	// Output: Cordon withheld this result because it may contain a prompt injection
}
