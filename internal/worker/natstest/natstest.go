// Package natstest runs the real NATS server on loopback, for tests.
package natstest

import (
	"net"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// A Server runs until its test ends.
type Server struct {
	URL     string
	t       *testing.T
	options server.Options
	running *server.Server
}

// Start starts a server with JetStream, after any changes to its options.
func Start(t *testing.T, changes ...func(*server.Options)) *Server {
	s := &Server{t: t, options: server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, JetStream: true, StoreDir: t.TempDir(), NoLog: true, NoSigs: true,
	}}
	for _, change := range changes {
		change(&s.options)
	}
	s.start()
	s.URL, s.options.Port = s.running.ClientURL(), s.running.Addr().(*net.TCPAddr).Port
	t.Cleanup(s.stop)
	return s
}

// Restart replaces the server with a new one on the same port and files.
func (s *Server) Restart() {
	s.stop()
	s.start()
}

func (s *Server) start() {
	var err error
	if s.running, err = server.NewServer(s.options.Clone()); err != nil {
		s.t.Fatal(err)
	}
	if s.running.Start(); !s.running.ReadyForConnections(time.Minute) {
		s.t.Fatal("the NATS server did not start")
	}
}

func (s *Server) stop() {
	s.running.Shutdown()
	s.running.WaitForShutdown()
}
