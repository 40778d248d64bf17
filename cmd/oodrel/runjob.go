package main

import (
	"cmp"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon/api"
	"oodrel/daemon/client"
	"oodrel/daemon/config"
	"oodrel/internal/fault"
)

// jobFlags are the flags of every verb that runs in a worker.
type jobFlags struct {
	*cli
	level, key string
	detach     bool
}

func (c *cli) jobFlags(flags *pflag.FlagSet) *jobFlags {
	f := &jobFlags{cli: c}
	flags.BoolVar(&f.detach, "detach", false, "print the job's id and exit with 7, while the daemon goes on")
	flags.StringVar(&f.key, "idempotency-key", "", "a repeated command with the same `KEY` acts once")
	return f
}

// buildFlags are jobFlags for a job whose level the caller may choose.
func (c *cli) buildFlags(flags *pflag.FlagSet) *jobFlags {
	f := c.jobFlags(flags)
	flags.StringVar(&f.level, "level", "", levelUsage)
	return f
}

const levelUsage = "a lower `LEVEL` than the policy's: read or write"

func (f *jobFlags) input(cmd *cobra.Command, args []string) (api.BuildInput, error) {
	if args[0] == "" || (len(args) > 1 && cmd.ArgsLenAtDash() != 1) {
		return api.BuildInput{}, usageError("", "name one directory; arguments for the build follow --")
	}
	dir, err := f.workspace(args[0])
	return api.BuildInput{WorkspaceInput: api.WorkspaceInput{Workspace: dir}, Level: config.Level(f.level), Args: args[1:], Detach: f.detach}, err
}

// workspace leaves a path alone that is another host's.
func (c *cli) workspace(dir string) (string, error) {
	if dir == "" || c.remoteHost() != "" {
		return dir, nil
	}
	return filepath.Abs(dir)
}

func runJob[In any](f *jobFlags, endpoint api.Endpoint[In, api.Job], input In) error {
	return f.report(followJob(f, endpoint, input))
}

// followJob shows the job's output as it comes. Ctrl-C cancels the job.
func followJob[In any](f *jobFlags, endpoint api.Endpoint[In, api.Job], input In) (api.Job, error) {
	connection, err := f.connect()
	if err != nil {
		return api.Job{}, err
	}
	lookup := api.LookupInput{Key: cmp.Or(f.key, api.OwnKey())}
	ended := make(chan struct{})
	tail := api.LogsInput{Channel: api.ChannelBuild}
	var following sync.WaitGroup
	following.Go(func() { f.streamOutput(connection, lookup, &tail, ended) })
	job, err := client.Call(connection, endpoint, input, lookup.Key)
	close(ended)
	following.Wait()
	switch {
	case f.json || !job.Outcome.Final():
	case tail.Cursor == "" && !job.OutputCut && !strings.ContainsRune(job.Output, utf8.RuneError):
		err = cmp.Or(err, printLog(job.Output))
	case job.ID != "":
		tail.Job = job.ID
		err = cmp.Or(err, printLogs(f.cli, &tail, false))
	}
	return job, err
}

// streamOutput also cancels the job at a signal. It leaves any fault to the request itself.
func (f *jobFlags) streamOutput(connection *client.Client, lookup api.LookupInput, tail *api.LogsInput, ended chan struct{}) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	defer signal.Stop(signals)
	for ticker := time.Tick(pollInterval); ; {
		select {
		case <-ended:
			return
		case <-signals:
			signal.Stop(signals)
			_, _ = client.Call(connection, api.JobCancel, lookup, "")
		case <-ticker:
			if tail.Job == "" && !f.json {
				job, _ := client.Call(connection, api.JobGet, lookup, "")
				tail.Job = job.ID
			}
			if tail.Job != "" {
				_ = printLogs(f.cli, tail, false)
			}
		}
	}
}

func (f *jobFlags) report(job api.Job, failure error) error {
	switch {
	case (job.Workspace == "" || job.Error == nil) && failure != nil:
		return failure
	case f.json && failure != nil:
		return cmp.Or(printJSON(api.FailedJob(job)), error(exitWith(fault.From(failure).Exit)))
	}
	err := show(f.cli, job, func(p *printer, job api.Job) {
		p.jobResults(job)
		if failure == nil {
			job.App = cmp.Or(job.App, string(job.Action))
			printResult(p, job.Operation)
		}
	})
	if err == nil && failure == nil && job.Outcome.Pending() {
		return exitWith(fault.Pending)
	}
	return cmp.Or(failure, err)
}
