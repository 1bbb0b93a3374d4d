package main

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/net/http/httpguts"

	"github.com/cordon/cordon/internal/mcpproxy"
)

func init() {
	register("mcp", "Stand in front of an MCP server and scan all that it says.", &mcpCommand{})
}

type mcpCommand struct {
	Command    []string `arg:"" optional:"" help:"A server that speaks stdio, after --."`
	Upstream   string   `placeholder:"URL" help:"A server that speaks Streamable HTTP."`
	Listen     string   `placeholder:"ADDR" help:"With --upstream, serve HTTP here instead of stdio, as in 127.0.0.1:8931."`
	Header     []string `sep:"none" placeholder:"'NAME: VALUE'" help:"With --upstream, add this header to every request."`
	MaxMessage byteSize `placeholder:"128MiB" help:"The size past which a message is refused."`
}

func (c *mcpCommand) Run(ctx context.Context, s *settings) error {
	if (len(c.Command) > 0) == (c.Upstream != "") {
		return errors.New("name one server: cordon mcp -- COMMAND, or cordon mcp --upstream URL")
	}
	if c.Upstream == "" && (c.Listen != "" || len(c.Header) > 0) {
		return errors.New("--listen and --header need --upstream URL")
	}
	scanner, err := s.scanner()
	if err != nil {
		return err
	}
	// Otherwise a closed output would kill the proxy before it has ended the session.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	log := slog.New(slog.NewTextHandler(os.Stderr, nil)).With("from", "cordon")
	proxy := mcpproxy.New(scanner, int(c.MaxMessage), log)
	if c.Upstream != "" {
		return c.runUpstream(ctx, proxy, log)
	}
	return c.runCommand(ctx, proxy)
}

// runCommand leaves it to the server what a signal means.
func (c *mcpCommand) runCommand(ctx context.Context, proxy *mcpproxy.Proxy) error {
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer signal.Stop(signals)
	ctx = context.WithoutCancel(ctx)
	server := exec.CommandContext(ctx, c.Command[0], c.Command[1:]...)
	server.Stderr = os.Stderr
	// The server is not trusted with the reviewer's key.
	server.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "CORDON_REVIEWER_KEY=") })
	status, err := proxy.Command(ctx, os.Stdin, os.Stdout, server, signals)
	if err != nil {
		return err
	}
	return exitCode(status)
}

func (c *mcpCommand) runUpstream(ctx context.Context, proxy *mcpproxy.Proxy, log *slog.Logger) error {
	header := http.Header{}
	for _, line := range c.Header {
		name, value, ok := strings.Cut(line, ":")
		if !ok || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return errors.New("--header takes 'NAME: VALUE', as in 'Authorization: Bearer TOKEN'")
		}
		header.Add(name, strings.TrimSpace(value))
	}
	upstream, err := mcpproxy.NewUpstream(c.Upstream, header)
	if err != nil {
		return err
	}
	if c.Listen == "" {
		return proxy.Bridge(ctx, os.Stdin, os.Stdout, upstream)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", c.Listen)
	if err != nil {
		return err
	}
	log.Info("listening", "url", "http://"+listener.Addr().String()+"/mcp")
	return proxy.Listen(ctx, listener, upstream)
}
