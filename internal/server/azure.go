package server

import (
	"context"
	"crypto/rand"
	"net/http"
	"strings"

	"github.com/cordon/cordon"
)

type azureRequest struct {
	UserPrompt *string  `json:"userPrompt,case:ignore"`
	Documents  []string `json:"documents,case:ignore"`
}

type azureResponse struct {
	UserPrompt *azureAnalysis  `json:"userPromptAnalysis,omitzero"`
	Documents  []azureAnalysis `json:"documentsAnalysis"`
}

type azureAnalysis struct {
	AttackDetected bool `json:"attackDetected"`
}

func azureRefusal(r refusal) any {
	code := strings.ReplaceAll(http.StatusText(r.status), " ", "")
	return map[string]any{"error": map[string]string{"code": code, "message": r.message}}
}

func (s *Server) azure(ctx context.Context, _ *http.Request, body []byte) (any, error) {
	const shape = `not a JSON object with a string "userPrompt" or a list of strings "documents"`
	var request azureRequest
	if err := decode(body, &request, shape); err != nil {
		return nil, err
	}
	if request.UserPrompt == nil && request.Documents == nil {
		return nil, malformed(shape)
	}
	q, asked := inquiry{id: rand.Text()}, ""
	if request.UserPrompt != nil {
		q.add(origin{kind: fromPrompt}, *request.UserPrompt, cordon.Request{As: cordon.Prompt})
		asked = asContext(*request.UserPrompt)
	}
	for i, document := range request.Documents {
		q.add(origin{fromDocument, i}, document, cordon.Request{As: cordon.Data, Context: asked})
	}
	decisions, err := s.decideAll(ctx, q.items)
	if err != nil {
		return nil, err
	}
	response := azureResponse{Documents: []azureAnalysis{}}
	for i, d := range decisions {
		if analysis := (azureAnalysis{d.detected()}); q.origins[i].kind == fromPrompt {
			response.UserPrompt = &analysis
		} else {
			response.Documents = append(response.Documents, analysis)
		}
	}
	return response, nil
}
