package backend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/cordon/cordon/review"
)

const (
	maxResponseBytes = 4 << 20
	maxRedirects     = 5
)

// Check fills in a configuration's defaults, and refuses one that cannot work.
func Check(c *review.Config) error {
	c.MaxTokens = cmp.Or(c.MaxTokens, 4096)
	base, err := url.Parse(c.URL)
	switch {
	case c.Model == "":
		return errors.New("the reviewer needs a model (--reviewer-model)")
	case c.MaxTokens < 0:
		return errors.New("the reviewer's limit of tokens must not be negative")
	case c.URL == "" && c.Key == "":
		return errors.New("the reviewer needs a key (CORDON_REVIEWER_KEY) or a server of your own (--reviewer-url)")
	case c.URL != "" && (err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https"):
		return errors.New("the reviewer's URL must start with http:// or https:// and name a host (--reviewer-url)")
	}
	return nil
}

// Client returns a client that takes the key and the text to no other origin, and bounds what it reads.
func Client() *http.Client {
	return &http.Client{
		Transport: bounded{http.DefaultTransport},
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			if first := via[0].URL; next.URL.Scheme != first.Scheme || next.URL.Host != first.Host || len(via) > maxRedirects {
				return http.ErrUseLastResponse
			}
			return nil
		},
	}
}

type bounded struct{ next http.RoundTripper }

func (b bounded) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := b.next.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxResponseBytes)
	}
	return response, err
}

// Explain turns the outcome of an SDK's call into an error that holds nothing of the response's body.
func Explain(ctx context.Context, response *http.Response, err error) error {
	switch {
	case err != nil && ctx.Err() != nil:
		return context.Cause(ctx)
	case response == nil:
		return fmt.Errorf("%w: %w", review.ErrUnreachable, err)
	case response.StatusCode >= http.StatusMultipleChoices:
		return review.StatusError(response.StatusCode)
	case err != nil:
		return review.ErrMalformed
	}
	return nil
}
