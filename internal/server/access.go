package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
)

// Listen opens address, which must be on loopback unless the server has a token.
func (s *Server) Listen(address string) (net.Listener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--listen takes HOST:PORT: %w", err)
	}
	if s.config.Token == "" && !resolved.IP.IsLoopback() {
		return nil, fmt.Errorf("%s is open to other machines, so it needs a token: set CORDON_TOKEN or --token-file", address)
	}
	return net.ListenTCP("tcp", resolved)
}

// guard serves the requests that pass check.
func (s *Server) guard(check func(*http.Request) error, next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := check(r); err != nil {
			_ = s.refuse(w, err, ownRefusal)
			return
		}
		next.ServeHTTP(w, r)
	}
}

// checkOrigin keeps web pages from using a server that has no token, whether
// directly or through a name of theirs that resolves to loopback.
func (s *Server) checkOrigin(r *http.Request) error {
	if s.config.Token != "" {
		return nil
	}
	if host := (&url.URL{Host: r.Host}).Hostname(); !strings.EqualFold(host, "localhost") && !net.ParseIP(host).IsLoopback() {
		return refusal{http.StatusForbidden, "without a token, Host must be localhost or a loopback address"}
	}
	if origin := r.Header.Get("Origin"); origin != "" && origin != "http://"+r.Host {
		return refusal{http.StatusForbidden, "without a token, Origin must be this server"}
	}
	return nil
}

// authorize takes the token from wherever a client of one of the APIs puts its key.
func (s *Server) authorize(r *http.Request) error {
	if s.config.Token == "" {
		return s.checkOrigin(r)
	}
	offered := []string{r.Header.Get("X-Api-Key"), r.Header.Get("Ocp-Apim-Subscription-Key")}
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		offered = append(offered, strings.TrimSpace(token))
	}
	want := sha256.Sum256([]byte(s.config.Token)) // comparing hashes hides the length too
	for _, token := range offered {
		if got := sha256.Sum256([]byte(token)); subtle.ConstantTimeCompare(got[:], want[:]) == 1 {
			return nil
		}
	}
	return refusal{http.StatusUnauthorized, "the token is missing or wrong: send Authorization: Bearer TOKEN"}
}
