package jvm

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"

	"oodrel/daemon/config"
	"oodrel/daemon/internal/jvm/keeper"
	"oodrel/internal/proc"
)

const (
	lastPort, firstUnprivileged = 65535, 1024
	// A range of private ports is no narrower than fewestPorts, and no wider than mostPorts.
	fewestPorts, mostPorts = 64, 4536
)

// PrivatePorts is the range for a JVM's own ports. It lies beside the kernel's ephemeral range, so that no
// outgoing connection takes one while the JVM restarts. apart is false if that range leaves no room.
func PrivatePorts(ephemeral proc.PortRange) (ports proc.PortRange, apart bool) {
	highest := proc.PortRange{First: lastPort - mostPorts + 1, Last: lastPort}
	switch {
	case lastPort-ephemeral.Last >= fewestPorts:
		highest.First = max(highest.First, ephemeral.Last+1)
		return highest, true
	case ephemeral.First-firstUnprivileged >= fewestPorts:
		return proc.PortRange{First: max(firstUnprivileged, ephemeral.First-mostPorts), Last: ephemeral.First - 1}, true
	}
	return highest, false
}

func pickPorts(app *config.App) (ports keeper.Ports, err error) {
	var wanted []*int
	if app.Nginx() != nil {
		wanted = append(wanted, &ports.Serve)
	}
	if app.Nginx() != nil && app.Health.Port != app.Port() {
		wanted = append(wanted, &ports.Health)
	}
	if wanted == nil {
		return ports, nil
	}
	ephemeral, err := proc.EphemeralPorts()
	if err != nil {
		return ports, err
	}
	taken, err := proc.Listeners()
	if err != nil {
		return ports, err
	}
	private, _ := PrivatePorts(ephemeral) // `doctor` warns if they are not apart
	for _, offset := range rand.Perm(private.Last - private.First + 1) {
		port := private.First + offset
		if port == app.Port() || port == app.Health.Port || slices.ContainsFunc(taken, func(l proc.Listener) bool { return l.Port == port }) {
			continue
		}
		*wanted[0], wanted = port, wanted[1:]
		if len(wanted) == 0 {
			ports.Health = cmp.Or(ports.Health, ports.Serve)
			return ports, nil
		}
	}
	return ports, fmt.Errorf("no port from %d to %d is free", private.First, private.Last)
}
