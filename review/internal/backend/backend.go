// Package backend is what the reviewers for different APIs share.
package backend

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/cordon/cordon/review"
)

// A Reply is a model's answer, and what the server says that it cost.
type Reply struct {
	Text                      string
	InputTokens, OutputTokens int
}

// A Complete function sends one prompt. Its Reply has the tokens even beside an error.
type Complete func(ctx context.Context, system, user string) (Reply, error)

// Review implements review.Reviewer.
func (complete Complete) Review(ctx context.Context, request review.Request) (review.Verdict, error) {
	system, user := request.Prompt()
	reply, err := complete(ctx, system, user)
	tokens := reply.InputTokens + reply.OutputTokens
	if err != nil {
		return review.Verdict{Tokens: tokens}, err
	}
	verdict, err := review.ParseVerdict(reply.Text)
	if verdict.Decision == review.Allow && looksCut(system+user, reply.InputTokens) {
		var padded Reply
		padded, err = complete(ctx, system, user+padding)
		tokens += padded.InputTokens + padded.OutputTokens
		if err == nil && padded.InputTokens < reply.InputTokens+paddingTokens*3/4 {
			err = review.ErrPromptCut
		}
	}
	if err != nil {
		verdict = review.Verdict{}
	}
	verdict.Tokens = tokens
	return verdict, err
}

// A server that cuts prompts does not say so, but it counts no more tokens for a longer one.
const paddingTokens = 32

var padding = "\n" + strings.Repeat(" pad", paddingTokens)

// looksCut reports whether a count of tokens is low for the prompt, or sits at a usual size of context.
func looksCut(prompt string, tokens int) bool {
	const mostCharactersPerToken, smallestContext, margin = 5, 256, 4
	if tokens < smallestContext-margin { // no count, or a stub's placeholder: the system message alone is longer
		return false
	}
	for size := smallestContext; size-margin <= tokens && size <= 1<<24; size *= 2 {
		if tokens <= size+margin {
			return true
		}
	}
	return tokens < utf8.RuneCountInString(prompt)/mostCharactersPerToken
}
