package discover

import (
	"cmp"
	"context"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"oodrel/daemon/config"
	"oodrel/daemon/internal/jvm"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/proc"
	"oodrel/loader"
)

const (
	springPort      = 8080
	usualHealthPath = "/actuator/health"
)

func (in *installation) port(key string) int {
	port, _ := strconv.Atoi(in.settings.get(key)) // anything else says no port
	return max(port, 0)
}

func (in *installation) listeners() ([]proc.Listener, error) {
	all, err := proc.Listeners()
	return slices.DeleteFunc(all, func(listener proc.Listener) bool {
		held, _ := listener.HeldBy(in.PID) // reading its launch has shown that it can be looked at
		return !held
	}), err
}

// servingPort believes a running JVM's sockets over its settings, which a profile may override.
func (in *installation) servingPort() (int, error) {
	stated := cmp.Or(in.Port, in.port("server.port"))
	if in.PID == 0 || in.Port != 0 {
		if stated == 0 {
			in.note(fault.SeverityWarning, codes.PortGuessed, "give another with --port", "nothing says which port it serves on, so Spring's default, %d, is assumed",
				springPort)
		}
		return cmp.Or(stated, springPort), nil
	}
	listeners, err := in.listeners()
	var ports []int
	for _, listener := range listeners {
		if listener.Port != in.port("management.server.port") || listener.Port == stated {
			ports = append(ports, listener.Port)
		}
	}
	slices.Sort(ports)
	ports = slices.Compact(ports)
	switch {
	case err != nil || slices.Contains(ports, cmp.Or(stated, springPort)):
		return cmp.Or(stated, springPort), err
	case len(ports) == 1:
		return ports[0], nil
	}
	return 0, cannotDescribe("pid %d listens on the ports %v, and its settings do not say which one serves", in.PID, ports).WithHint("give it with --port")
}

// describeHealth tries the actuator on a running JVM. No other port is spoken to: a debugger's would not like it.
func (in *installation) describeHealth() error {
	if in.facts().Spring != "" {
		return nil // the runtime says where the endpoint is
	}
	var serving int
	if in.app.Run != nil {
		serving = in.app.Run.Port
	} else {
		serving = in.app.Service.Port
	}
	asked := config.Health{Type: "http", Host: "127.0.0.1", Port: cmp.Or(in.port("management.server.port"), serving)}
	base := in.settings.get("server.servlet.context-path")
	if asked.Port != serving {
		in.app.Health.Port, base = asked.Port, in.settings.get("management.server.base-path")
	}
	asked.Path = path.Join("/", base, cmp.Or(in.settings.get("management.endpoints.web.base-path"), "actuator"), "health")
	if asked.Path != usualHealthPath {
		in.app.Health.Path = asked.Path
	}
	switch {
	case in.PID != 0:
		return in.tryHealth(asked)
	case in.hasActuator():
	case in.app.Run != nil: // each of its JVMs will have the runtime, which needs no endpoint
		in.app.Health = health{}
	default:
		in.useTCP("there is no actuator among its jars")
	}
	return nil
}

func (in *installation) tryHealth(asked config.Health) error {
	listeners, err := in.listeners()
	for _, listener := range listeners {
		if listener.Port == asked.Port && !listener.IP.IsUnspecified() && listener.IP.String() != asked.Host {
			asked.Host, in.app.Health.Host = listener.IP.String(), listener.IP.String()
		}
	}
	if failure := jvm.Probe(context.Background(), &config.App{Health: asked}, jvm.Process{ID: proc.ID{PID: in.PID}}); failure != nil {
		in.useTCP(failure.Error())
	}
	return err
}

func (in *installation) hasActuator() bool {
	actuators, _ := doublestar.Glob(os.DirFS(in.Home), cmp.Or(in.app.LibDir, "lib")+"/spring-boot-actuator*") // the pattern is sound
	return len(actuators) > 0 ||
		slices.ContainsFunc(in.model.ClassPath, func(entry loader.Entry) bool { return strings.Contains(entry.Nested, "spring-boot-actuator") })
}

func (in *installation) useTCP(reason string) {
	in.app.Health.Type, in.app.Health.Path = "tcp", ""
	in.note(fault.SeverityWarning, codes.HealthByTCP, "take health.type out once the JVM has oodrel's runtime, or once health.path names its health URL",
		"health is only an open port, since %s", reason)
}
