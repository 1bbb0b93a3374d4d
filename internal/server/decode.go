package server

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
)

// maxTokens bounds a gateway's request, as a value takes far more memory than its two bytes of JSON.
const maxTokens = 1_000_000

// decode reads a gateway's request. It refuses a repeated key, as the gateway may have meant either value.
func decode(body []byte, request any, shape string) error {
	if len(body) > maxTokens && hasTooManyTokens(body) {
		return tooLarge("the body has more than %d JSON tokens", maxTokens)
	}
	// The decoder's own messages would quote the body.
	switch err := json.Unmarshal(body, request, jsontext.AllowInvalidUTF8(true)); {
	case errors.Is(err, jsontext.ErrDuplicateName):
		return malformed("a key is repeated")
	case err != nil:
		return malformed(shape)
	}
	return nil
}

func hasTooManyTokens(body []byte) bool {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(body), jsontext.AllowInvalidUTF8(true))
	for range maxTokens + 1 {
		if _, err := decoder.ReadToken(); err != nil {
			return false
		}
	}
	return true
}
