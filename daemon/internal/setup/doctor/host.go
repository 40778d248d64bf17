package doctor

import (
	"fmt"
	"os"
	"strings"

	"github.com/hashicorp/go-version"

	"oodrel/daemon/internal/jvm"
	"oodrel/daemon/internal/setup/systemd"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/lazy"
	"oodrel/internal/proc"
)

// docs/install.md gives the reasons for these.
const oldestKernel, oldestSystemd = "4.11", "236"

var leadingVersion = lazy.Regexp(`[0-9]+(\.[0-9]+)?`)

func (p Subject) host() Result {
	result := Result{Name: "host"}
	kernel, err := os.ReadFile("/proc/sys/kernel/osrelease")
	if err != nil {
		result.failed(err)
	}
	result.requireVersion("Linux", string(kernel), oldestKernel, codes.KernelTooOld)
	if systemd.CheckRunning() == nil {
		manager, err := systemd.Version()
		if err != nil {
			result.failed(err)
		}
		result.requireVersion("systemd", manager, oldestSystemd, codes.SystemdTooOld)
	}
	ephemeral, err := proc.EphemeralPorts()
	if err != nil {
		result.failed(err)
	} else if _, apart := jvm.PrivatePorts(ephemeral); !apart && p.App.Overlaps() {
		result.add(fault.SeverityWarning, codes.NoPrivatePorts, "", "end net.ipv4.ip_local_port_range at 65000 or below",
			"outgoing connections may use every port from %d to %d, so one can take a JVM's own while it starts", ephemeral.First, ephemeral.Last)
	}
	return result
}

func (r *Result) requireVersion(what, says, oldest, code string) {
	found, err := version.NewVersion(leadingVersion().FindString(says))
	if err != nil {
		r.add(fault.SeverityWarning, codes.VersionUnknown, "", fmt.Sprintf("check that it is %s or later", oldest), "%s gives its version as %.80q", what, says)
		return
	}
	r.Detail = strings.TrimPrefix(r.Detail+", "+what+" "+found.Original(), ", ")
	if found.LessThan(version.Must(version.NewVersion(oldest))) {
		r.add(fault.SeverityError, code, "", "upgrade the host; docs/install.md says what would fail", "%s %s is older than %s", what, found.Original(), oldest)
	}
}
