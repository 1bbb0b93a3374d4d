package cordon

import "context"

// Classifier is an outside model that the scanner runs over everything, in overlapping windows.
type Classifier interface {
	// Classify scores text from 0 (harmless) to 1 (an injection). It must be safe for concurrent use.
	//
	// read is how many bytes at the start of text the model really saw. Where a token limit makes that
	// less than len(text), the next window starts a quarter of read before the point reached.
	// A read of zero or less, or a score that is not a number, counts as an error.
	Classify(ctx context.Context, text string) (score float64, read int, err error)
}
