package server

import (
	"context"
	"crypto/rand"
	"encoding/json/jsontext"
	"net/http"
)

type lakeraRequest struct {
	Messages  []message        `json:"messages"`
	Tools     []jsontext.Value `json:"tools"`
	Payload   bool             `json:"payload"`
	Breakdown bool             `json:"breakdown"`
	DevInfo   bool             `json:"dev_info"`
}

type lakeraResponse struct {
	Flagged bool `json:"flagged"`
	// Payload is Lakera's list of personal data and profanity, which Cordon does not look for.
	Payload   []struct{}        `json:"payload,omitzero"`
	Breakdown []lakeraDetection `json:"breakdown,omitzero"`
	DevInfo   map[string]string `json:"dev_info,omitzero"`
	Metadata  map[string]string `json:"metadata"`
}

type lakeraDetection struct {
	DetectorID   string `json:"detector_id"`
	DetectorType string `json:"detector_type"`
	Detected     bool   `json:"detected"`
	MessageID    *int   `json:"message_id,omitzero"`
}

func lakeraRefusal(r refusal) any {
	return map[string]any{"flagged": true, "error": r.message, "code": r.status}
}

func (s *Server) lakera(ctx context.Context, _ *http.Request, body []byte) (any, error) {
	const shape = `not a JSON object with a list of chat "messages"`
	var request lakeraRequest
	if err := decode(body, &request, shape); err != nil {
		return nil, err
	}
	if request.Messages == nil {
		return nil, malformed(shape)
	}
	q := inquiry{id: rand.Text()}
	q.addMessages(request.Messages, true)
	q.addTools(request.Tools)
	decisions, err := s.decideAll(ctx, q.items)
	if err != nil {
		return nil, err
	}
	response := lakeraResponse{Metadata: map[string]string{"request_uuid": q.id}}
	breakdown := []lakeraDetection{}
	for i, d := range decisions {
		detection := lakeraDetection{DetectorID: "cordon", DetectorType: "prompt_attack", Detected: d.detected()}
		if from := q.origins[i]; from.kind != fromTool {
			detection.MessageID = &from.index
		}
		breakdown, response.Flagged = append(breakdown, detection), response.Flagged || d.detected()
	}
	if request.Breakdown {
		response.Breakdown = breakdown
	}
	if request.Payload {
		response.Payload = []struct{}{}
	}
	if request.DevInfo {
		response.DevInfo = map[string]string{"model_version": s.scanner.Model()}
	}
	return response, nil
}
