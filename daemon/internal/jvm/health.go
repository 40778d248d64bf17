package jvm

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"oodrel/daemon/config"
	"oodrel/internal/proc"
)

const (
	probeTimeout  = 5 * time.Second
	probeInterval = 20 * time.Millisecond
	// An application that answers "not yet" does real work for each probe.
	answeredInterval = 200 * time.Millisecond
)

// probes never go through a proxy, and each opens its own connection, to whoever listens now.
var probes = &http.Client{
	Transport:     &http.Transport{DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// Probe asks once whether the JVM is healthy. An answer counts only if that very process gave it.
func Probe(ctx context.Context, app *config.App, jvm Process) error {
	health := jvm.Health(app)
	if health.Port == 0 {
		return nil // nothing to ask: being alive is all that can be known
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	if err := ask(ctx, health); err != nil {
		return err
	}
	if err := checkHolder(net.ParseIP(health.Host), health.Port, jvm.ID); err != nil {
		return err
	}
	// A management port says nothing of the one that clients use.
	if port := jvm.Port(app); port != 0 && port != health.Port && !slices.Contains(proc.PortsOf(jvm.PID), port) {
		return fmt.Errorf("pid %d answers on port %d, but does not listen on port %d", jvm.PID, health.Port, port)
	}
	return nil
}

// ProbePublic is Probe, and where the JVM stands behind the front, the same question through that.
func ProbePublic(ctx context.Context, app *config.App, jvm Process) error {
	if err := Probe(ctx, app, jvm); err != nil || len(jvm.Spec.Forwards) == 0 {
		return err
	}
	public, err := net.ResolveTCPAddr("tcp", jvm.Spec.Forwards[len(jvm.Spec.Forwards)-1].Listen)
	if err != nil {
		return err
	}
	health := app.Health
	health.Host, health.Port = loopback, public.Port
	if public.IP != nil && !public.IP.IsUnspecified() {
		health.Host = public.IP.String()
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	return ask(ctx, health)
}

// checkHolder fails unless that process, and it alone, listens there.
func checkHolder(host net.IP, port int, jvm proc.ID) error {
	listeners, err := proc.ListenersFor(host, port)
	if err != nil {
		return err
	}
	for _, listener := range listeners {
		if held, err := listener.HeldBy(jvm.PID); err != nil {
			return err
		} else if !held {
			return fmt.Errorf("port %d is answered by %s, not by pid %d (a wrapper script must exec java)", port, listener.Owner(), jvm.PID)
		}
	}
	if len(listeners) == 0 {
		return fmt.Errorf("no process on this host listens on port %d", port)
	}
	return nil
}

type badAnswer string

func (b badAnswer) Error() string { return string(b) }

func ask(ctx context.Context, health config.Health) error {
	address := net.JoinHostPort(health.Host, strconv.Itoa(health.Port))
	if health.Type == "tcp" {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil {
			return err
		}
		return conn.Close()
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+health.Path, nil)
	if err != nil {
		return err
	}
	response, err := probes.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 == 2 {
		_, _ = io.CopyN(io.Discard, response.Body, 1<<20) // the status has decided; this spares the JVM a broken pipe
		return nil
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, 200)) // only to enrich the message
	return badAnswer(fmt.Sprintf("GET %s answered %d %s", request.URL, response.StatusCode, strings.Join(strings.Fields(string(body)), " ")))
}

// AwaitHealth waits until the JVM is healthy. One that exits fails at once, with the end of its log.
func AwaitHealth(app *config.App, started *Started) error {
	ctx, cancel := context.WithTimeout(context.Background(), app.Health.Timeout)
	defer cancel()
	var last error
	for ctx.Err() == nil {
		err := Probe(ctx, app, started.Process)
		if !started.Alive() {
			return started.Exited()
		}
		if err == nil {
			return nil
		}
		if deadline, _ := ctx.Deadline(); last == nil || time.Now().Before(deadline) {
			last = err // a probe that the deadline cut short says nothing
		}
		pause := probeInterval
		if _, answered := err.(badAnswer); answered { //nolint:errorlint // never wrapped
			pause = answeredInterval
		}
		time.Sleep(pause)
	}
	return withLog(fmt.Errorf("the JVM was not healthy within %s: %w", app.Health.Timeout, last), started.LogTail())
}

// WarmUp sends the configured requests to a healthy JVM, one after another.
func WarmUp(app *config.App, started *Started) error {
	ctx, cancel := context.WithTimeout(context.Background(), app.Health.Timeout)
	defer cancel()
	for range app.Health.WarmupRounds {
		for _, path := range app.Health.Warmup {
			if err := ask(ctx, config.Health{Host: started.Health(app).Host, Port: started.Port(app), Path: path}); err != nil {
				return withLog(fmt.Errorf("a warm-up request failed: %w", err), started.LogTail())
			}
		}
	}
	return nil
}
