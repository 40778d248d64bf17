//go:build !linux

package daemon

import (
	"oodrel/daemon/api"
	"oodrel/daemon/client"
	"oodrel/daemon/config"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

func needsLinux() error {
	return fault.New(codes.NeedsLinux, "oodrel manages applications only on Linux").WithHint("reach a Linux host with --host URL")
}

// Serve needs Linux.
func Serve(*config.Config) error { return needsLinux() }

// Connect needs Linux.
func Connect(*config.Config) (*client.Client, error) { return nil, needsLinux() }

// CheckProcess needs Linux.
func CheckProcess(int, string) (api.Report, error) { return api.Report{}, needsLinux() }

// Hidden has no verbs here.
func Hidden([]string) (bool, error) { return false, nil }

// SandboxRun needs Linux.
func SandboxRun(*config.Config, string, config.Level, []string) (int, error) { return 0, needsLinux() }

// Init needs Linux.
func Init(InitRequest) (api.InitOutput, error) { return api.InitOutput{}, needsLinux() }

// ControlService needs Linux.
func ControlService(ServiceAction, string) (api.ServiceOutput, error) {
	return api.ServiceOutput{}, needsLinux()
}

// AfterStop needs Linux.
func AfterStop(string) error { return needsLinux() }
