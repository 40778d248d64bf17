package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"oodrel/daemon/api"
	"oodrel/daemon/client"
	"oodrel/internal/text"
)

const pollInterval = 150 * time.Millisecond

// showsProgress keeps progress out of pipes and logs.
func (c *cli) showsProgress() bool { return !c.json && term.IsTerminal(int(os.Stderr.Fd())) }

// uploadBar shows a bar for uploads that take a noticeable time.
func (c *cli) uploadBar(total int64) io.Writer {
	if !c.showsProgress() || total < 4<<20 {
		return io.Discard
	}
	return progressbar.NewOptions64(total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription("sending"),
		progressbar.OptionShowBytes(true), progressbar.OptionThrottle(pollInterval), progressbar.OptionClearOnFinish())
}

// stepPrinter writes a step's name when it begins, and its duration when it ends.
type stepPrinter struct {
	ended      int
	open       bool
	saidQueued bool
}

func (s *stepPrinter) update(operation api.Operation) {
	if operation.Outcome == "queued" && !s.saidQueued {
		s.saidQueued = true
		fmt.Fprintln(os.Stderr, "  waiting for another operation to end")
	}
	for _, step := range operation.Steps[min(s.ended, len(operation.Steps)):] {
		if !s.open {
			fmt.Fprintf(os.Stderr, "  %s ...", text.Escape(step.Name, ""))
		}
		s.open = step.Seconds == 0
		if !s.open {
			fmt.Fprintln(os.Stderr, "", seconds(step.Seconds))
			s.ended++
		}
	}
}

// followSteps shows an operation's steps until end is called. Quick work shows none.
func followSteps(connection *client.Client, lookup api.LookupInput) (end func()) {
	var steps stepPrinter
	poll := func() {
		// It cannot be found while its upload runs, and the request itself reports any real fault.
		if operation, err := client.Call(connection, api.Lookup, lookup, ""); err == nil {
			steps.update(operation)
		}
	}
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for ticker := time.Tick(pollInterval); ; {
			select {
			case <-stop:
				return
			case <-ticker:
				poll()
			}
		}
	}()
	return func() {
		close(stop)
		<-stopped
		if steps.open || steps.ended > 0 {
			poll()
		}
		if steps.open {
			fmt.Fprintln(os.Stderr)
		}
	}
}
