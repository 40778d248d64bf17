package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon"
	"oodrel/daemon/api"
)

func serviceCommand(c *cli, _ *pflag.FlagSet) *cobra.Command {
	return parent(
		&cobra.Command{
			Use:     "service",
			Short:   "Run the daemon under systemd",
			Long:    "Applications keep running through stop and uninstall.",
			Example: examples("oodrel service install && oodrel service start", "oodrel service status"),
		},
		&cobra.Command{
			Use:   "install",
			Short: "Enable the service for this binary and configuration",
			Long:  "The applications' units then wait for recovery at boot. Repeat it when an application is added.",
			Args:  cobra.NoArgs,
			RunE:  c.controlService,
		},
		&cobra.Command{
			Use:   "uninstall",
			Short: "Stop the service, and take it out of systemd",
			Args:  cobra.NoArgs,
			RunE:  c.controlService,
		},
		&cobra.Command{
			Use:   "start",
			Short: "Start the service",
			Args:  cobra.NoArgs,
			RunE:  c.controlService,
		},
		&cobra.Command{
			Use:   "stop",
			Short: "Stop the service",
			Args:  cobra.NoArgs,
			RunE:  c.controlService,
		},
		&cobra.Command{
			Use:   "status",
			Short: "Show whether the service runs, and starts at boot",
			Long:  "It exits with 3 unless the daemon runs.",
			Args:  cobra.NoArgs,
			RunE:  c.controlService,
		},
		&cobra.Command{Use: afterStop, Hidden: true, Args: cobra.NoArgs, RunE: c.controlService},
	)
}

// afterStop is for the unit alone.
const afterStop = "after-stop"

func (c *cli) controlService(cmd *cobra.Command, _ []string) error {
	if c.remoteHost() != "" {
		return usageError("service", "the service is controlled on the host itself, so leave out --host and OODREL_HOST")
	}
	action := daemon.ServiceAction(cmd.Name())
	if action == afterStop {
		return daemon.AfterStop(c.configFile())
	}
	result, err := daemon.ControlService(action, c.configFile())
	if err != nil {
		return err
	}
	return showVerdict(c, result, result.Running || action != daemon.ServiceStatus, printService)
}

func printService(p *printer, service api.ServiceOutput) {
	if service.Installed {
		if service.PID != 0 {
			service.State += fmt.Sprintf(", pid %d", service.PID)
		}
		p.row("daemon", service.State)
		p.row("at boot", map[bool]string{true: "starts", false: "DOES NOT START; `oodrel service install` enables it"}[service.Enabled])
		p.row("unit", service.Unit)
		p.row("configuration", service.Config)
		if len(service.Before) > 0 {
			p.row("recovers before", strings.Join(service.Before, ", "))
		}
	} else {
		p.line("the service is not installed")
	}
	p.findings(service.Findings)
}
