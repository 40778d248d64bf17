package jvm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"time"

	"oodrel/daemon/config"
	"oodrel/daemon/internal/jvm/keeper"
	"oodrel/internal/proc"
	"oodrel/loader/runtime"
)

const probeTimeout = 5 * time.Second

// Probe asks once whether the JVM is healthy. An answer counts only if that very process gave it.
func Probe(ctx context.Context, app *config.App, jvm Process) error {
	_, err := Examine(ctx, app, jvm)
	return err
}

// Examine is Probe, and says what its verdict rests on.
func Examine(ctx context.Context, app *config.App, jvm Process) (proof string, err error) {
	return examine(ctx, app, jvm, jvm.Facts())
}

func examine(ctx context.Context, app *config.App, jvm Process, facts runtime.Facts) (proof string, err error) {
	proof, err = springsWord(app, facts)
	if err != nil {
		return "", err
	}
	check := healthCheckOf(app, jvm, facts)
	if check.port == 0 {
		return proof + "; the process is alive", nil
	}
	to, err := reach(jvm, facts, check.host, check.port)
	if err != nil {
		return "", err
	}
	answer, err := check.ask(ctx, to)
	if err != nil {
		return "", err
	}
	// A management port says nothing of the one that clients use.
	if port := jvm.Port(app); port != 0 && port != check.port && !slices.Contains(proc.PortsOf(jvm.PID), port) {
		return "", fmt.Errorf("pid %d answers on port %d, but does not listen on port %d", jvm.PID, check.port, port)
	}
	return proof + "; " + answer, nil
}

func springsWord(app *config.App, facts runtime.Facts) (string, error) {
	switch {
	case facts.Protocol == 0:
		return "the JVM has no runtime, so Spring is not asked", nil
	case facts.Spring == "":
		return "the runtime has seen no Spring Boot application", nil
	case facts.Work == runtime.WorkFailed:
		return "", workFailure(facts)
	case facts.State == runtime.Ready:
		return "Spring Boot " + facts.Spring + " is ready", nil
	case facts.State == runtime.Started && !app.Health.AwaitRunners:
		return "Spring Boot " + facts.Spring + " has started", nil
	case facts.State == runtime.Started:
		return "", errRunners
	case facts.State == runtime.Failed:
		return "", errors.New("Spring's start failed" + describeFailure(facts.Failure))
	case facts.State == runtime.Refusing:
		return "", errors.New("the application's readiness is REFUSING_TRAFFIC")
	case facts.State == runtime.Closed:
		return "", errors.New("the application has closed its Spring context")
	}
	return "", errors.New("the Spring application is still starting")
}

var errRunners = errors.New("a runner or a start listener has not returned; if one runs for good, set health.await_runners to false")

// healthCheck is what is asked on top of Spring's word.
type healthCheck struct {
	host string
	port int
	// path is "" if only a connection is made.
	path string
	// optional is set for an endpoint that nobody has configured, and that may be closed to oodrel.
	optional bool
}

// healthCheckOf keeps to what is configured. For the rest, it goes where Spring has its health endpoint, if it has one.
func healthCheckOf(app *config.App, jvm Process, facts runtime.Facts) healthCheck {
	health := jvm.Health(app)
	check := healthCheck{host: health.Host, port: health.Port, path: health.Path}
	routed := slices.ContainsFunc(facts.Routes(), func(route string) bool { return route == "GET "+health.Path || route == "ANY "+health.Path })
	switch {
	case health.Type == "tcp":
		check.path = ""
	case health.PathStated || facts.Spring == "" || health.Port == 0 || routed:
	case facts.HealthPath == "" || facts.Server(facts.HealthPort).ClientAuth:
		check.path = ""
	default:
		check.path, check.optional = facts.HealthPath, true
		if app.Health.Port == app.Port() {
			check.port = facts.HealthPort
		}
	}
	if facts.Server(check.port).ClientAuth && check.path == "" {
		check.optional = true
	}
	return check
}

func (h healthCheck) ask(ctx context.Context, to endpoint) (answer string, err error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	if h.path == "" {
		to.tls = to.tls && !h.optional // oodrel has no certificate to show
		return to.url("") + " takes connections", to.connect(ctx)
	}
	err = to.get(ctx, h.path)
	refusal, refused := errors.AsType[badAnswer](err)
	if refused && h.optional && refusal.status < http.StatusInternalServerError { // it may want a login, or its certificate's name as Host
		return fmt.Sprintf("%s is closed to oodrel (%d), so the actuator's verdict is not known", to.url(h.path), refusal.status), nil
	}
	return to.url(h.path) + " passes", err
}

// ProbePublic is Probe, and where the front stands before the JVM, the same question through that.
func ProbePublic(ctx context.Context, app *config.App, jvm Process) error {
	facts := jvm.Facts()
	if _, err := examine(ctx, app, jvm, facts); err != nil {
		return err
	}
	check := healthCheckOf(app, jvm, facts)
	for _, forward := range jvm.Spec.Forwards {
		host, _, _ := net.SplitHostPort(forward.Listen) // the keeper has listened there
		if _, port, _ := net.SplitHostPort(forward.To); port == fmt.Sprint(check.port) {
			_, err := check.ask(ctx, endpoint{host: keeper.Reachable(host), port: forward.Port()})
			return err
		}
	}
	return nil
}

// Addresses lists where the JVM's web servers take clients, as URLs. It is empty where Spring has not said.
func Addresses(jvm Process) (urls []string) {
	facts := jvm.Facts()
	for _, server := range facts.Servers {
		listener, err := listenerOf(jvm.ID, server.Port)
		if err != nil {
			continue
		}
		host := listener.IP.String()
		if bind := facts.Bind(server.Port); bind.Way == runtime.Relayed {
			host = cmp.Or(bind.Address, "::")
		}
		urls = append(urls, endpoint{host: host, port: server.Port, tls: server.TLS}.url(""))
	}
	return urls
}
