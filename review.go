package cordon

// ReviewStats counts a reviewer's work on one input.
type ReviewStats struct {
	Chunks int `json:"chunks"`
}
