package main

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon/api"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

func devCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	port := flags.Int("port", 0, "serve the instance on this `PORT` of 127.0.0.1, in place of a free one")
	once := flags.Bool("once", false, "take one round, and leave the instance running")
	try := flags.String("try", "", "after each round, send this `REQUEST`, such as /tax?amount=100 or 'POST /orders'")
	f := &jobFlags{cli: c}
	return &cobra.Command{
		Use:   "dev DIR [--try REQUEST] [--once]",
		Short: "On each save, compile in the sandbox, gate, and reload a development instance",
		Long: "The instance is the active release with the project's changes, in a sandbox and with mock=true. The application in service is not touched.\n" +
			"After an error, the last good code goes on serving. Ctrl-C ends it.",
		Example:           examples("oodrel dev . --port 8081", "oodrel dev /srv/workspaces/finance --once --try '/finance/tax?amount=100'"),
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeDirectories,
		RunE: func(cmd *cobra.Command, args []string) error {
			project, err := f.input(cmd, args)
			input := api.DevInput{WorkspaceInput: project.WorkspaceInput, AppInput: c.appInput(), Try: parseTry(*try)}
			switch {
			case err != nil:
				return err
			case *once && *port != 0, !*once && c.json:
				return usageError("dev", "--json needs --once, and --port goes without it")
			case *once:
				return runJob(f, api.Dev, input)
			}
			return develop(f, input, *port)
		},
	}
}

func parseTry(request string) *api.TriedRequest {
	if request == "" {
		return nil
	}
	if method, path, named := strings.Cut(request, " "); named && !strings.HasPrefix(method, "/") {
		return &api.TriedRequest{Method: method, Path: path}
	}
	return &api.TriedRequest{Path: request}
}

func develop(f *jobFlags, input api.DevInput, port int) error {
	connection, err := f.connect()
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	if err != nil {
		return fault.New(codes.PortInUse, "%w", err).WithHint("give another with --port, or leave that out")
	}
	var path atomic.Pointer[string]
	relay := &http.Server{Handler: connection.Relay(&path), ReadHeaderTimeout: time.Minute}
	defer relay.Close()
	go func() { _ = relay.Serve(listener) }() // it ends with Close
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	err = watchSources(interrupted, f, input.WorkspaceInput, true, func() (api.Job, error) {
		job, err := followJob(f, api.Dev, input)
		if job.Debug != nil {
			path.Store(new(cmp.Or(job.Debug.LastingPath, job.Debug.Path)))
			job.Message = strings.Replace(job.Message, job.Debug.Path, "http://"+listener.Addr().String()+"/", 1)
		}
		return job, err
	})
	if path.Load() != nil {
		_, stopErr := call(f.cli, api.Stop, api.RunInput{Workspace: input.Workspace})
		err = cmp.Or(err, stopErr)
	}
	return err
}

func (p *printer) answer(answer *api.TriedAnswer) {
	if answer == nil {
		return
	}
	p.line("HTTP %d %s", answer.Status, answer.Headers["Location"])
	p.line("%s", answer.Body)
	if answer.Cut {
		p.line("(the rest is cut)")
	}
}
