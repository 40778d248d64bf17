package jvm

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"oodrel/daemon/config"
	"oodrel/daemon/internal/jvm/attach"
	"oodrel/internal/proc"
	"oodrel/loader/runtime"
)

const (
	probeInterval = 20 * time.Millisecond
	// slowInterval is for while an answer is not near, since a start needs every core.
	slowInterval = 200 * time.Millisecond
	// lastWords is how long a JVM whose start has failed gets to log why.
	lastWords = 250 * time.Millisecond
	// blindWatch is how long a JVM must stay healthy if nothing tells whether its start has ended.
	blindWatch = 10 * time.Second
)

// StartFailure is Spring's own word that a start has failed. The JVM may take a while to end.
type StartFailure struct {
	error
	causes []string
}

// AwaitHealth waits until the JVM is healthy. One that fails or exits is reported at once, with the end of its log.
func AwaitHealth(app *config.App, started *Started) error {
	ctx, cancel := context.WithTimeout(context.Background(), app.Health.Timeout)
	defer cancel()
	channel := started.channel()
	defer channel.Close()
	var last error
	for ctx.Err() == nil {
		began := time.Now()
		err := awaitOnce(ctx, app, started, channel)
		alive := started.Alive()
		switch facts := channel.Read(); {
		case facts.State == runtime.Failed:
			started.AwaitEnd(lastWords)
			return StartFailure{withLog(errors.New("Spring's start failed"+describeFailure(facts.Failure)), started.LogTail()), facts.Failure.Causes}
		case !alive:
			return started.Exited()
		case err == nil:
			return nil
		case facts.State == runtime.Closed || servesElsewhere(app, started.Process, facts) != nil:
			return withLog(errors.Join(servesElsewhere(app, started.Process, facts), err), started.LogTail())
		}
		if deadline, _ := ctx.Deadline(); last == nil || time.Now().Before(deadline) {
			last = err // a probe that the deadline cut short says nothing
		}
		channel.Await(pause(channel.Read(), time.Since(began)))
	}
	return withLog(fmt.Errorf("the JVM was not healthy within %s: %w", app.Health.Timeout, last), started.LogTail())
}

// pause keeps the probes to a tenth of the time. A Spring that is starting says when that changes.
func pause(facts runtime.Facts, probing time.Duration) time.Duration {
	if facts.State == runtime.Starting {
		return slowInterval
	}
	return min(max(probeInterval, 10*probing), slowInterval)
}

func awaitOnce(ctx context.Context, app *config.App, started *Started, channel *runtime.Channel) error {
	started.update()
	facts := channel.Read()
	if _, err := examine(ctx, app, started.Process, facts); err != nil {
		return err
	}
	// The runtime may have come up while the port was asked.
	if now := channel.Read(); now.State != facts.State || now.Protocol != facts.Protocol {
		return errors.New("the application is still starting")
	}
	if facts.Protocol != 0 || !app.Health.AwaitRunners || !proc.IsJVM(started.PID) {
		return nil
	}
	if err := awaitEndOfStart(ctx, started); err != nil {
		return err
	}
	_, err := examine(ctx, app, started.Process, facts)
	return err
}

// awaitEndOfStart is for a JVM without the runtime. Spring opens its port before the runners, which may yet fail the start.
func awaitEndOfStart(ctx context.Context, started *Started) error {
	for ctx.Err() == nil {
		threads, err := attach.Threads(ctx, started.ID)
		if err != nil {
			started.Unseen = err
			started.AwaitEnd(blindWatch)
			return nil
		}
		if !strings.Contains(threads, "org.springframework.boot.SpringApplication.run(") {
			return nil
		}
		time.Sleep(slowInterval)
	}
	return errRunners
}

// servesElsewhere spares the wait for a port that Spring will never open.
func servesElsewhere(app *config.App, jvm Process, facts runtime.Facts) error {
	main := slices.IndexFunc(facts.Servers, func(server runtime.Server) bool { return !server.Management })
	if facts.State != runtime.Ready || main < 0 || jvm.Port(app) == 0 || slices.Contains(proc.PortsOf(jvm.PID), jvm.Port(app)) {
		return nil
	}
	return fmt.Errorf("the application serves on port %d, not on port %d: SPRING_APPLICATION_JSON, an argument or its own code sets another than oodrel's configuration",
		facts.Servers[main].Port, jvm.Port(app))
}

// describeFailure goes on from "it failed": where, Spring's account of it, and the root cause.
func describeFailure(failure runtime.Failure) string {
	var text string
	if jar := jarAtFault(failure.Sources); jar != "" {
		text = " in " + jar
	}
	if len(failure.Causes) == 0 {
		return text
	}
	root, outermost := failure.Causes[0], failure.Causes[len(failure.Causes)-1]
	text += ": " + oneLine(root, 1000)
	if outermost != root {
		text += " (from " + oneLine(outermost, 400) + ")"
	}
	return text
}

func oneLine(text string, limit int) string {
	return fmt.Sprintf("%.*s", limit, strings.Join(strings.Fields(text), " "))
}

// jarAtFault prefers a business jar, since the layers below know nothing of it and only pass its faults on.
func jarAtFault(sources []runtime.Source) string {
	for _, layer := range []string{"/lib/biz/", "/lib/domain/"} {
		for _, source := range sources {
			if strings.Contains(source.Path(), layer) {
				return path.Base(source.Path())
			}
		}
	}
	return ""
}

// WarmUp sends the configured requests to a healthy JVM, one after another.
func WarmUp(app *config.App, started *Started) error {
	ctx, cancel := context.WithTimeout(context.Background(), app.Health.Timeout)
	defer cancel()
	to, err := started.serving(app)
	if err != nil {
		return err
	}
	for range app.Health.WarmupRounds {
		for _, path := range app.Health.Warmup {
			if err := to.get(ctx, path); err != nil {
				return withLog(fmt.Errorf("a warm-up request failed: %w", err), started.LogTail())
			}
		}
	}
	return nil
}

// serving leads to where this very JVM takes clients.
func (p Process) serving(app *config.App) (endpoint, error) {
	return reach(p, p.Facts(), p.Health(app).Host, p.Port(app))
}
