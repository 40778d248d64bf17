package config

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"go.yaml.in/yaml/v3"

	"oodrel/release/gate"
)

// Defaults are set before decoding, so that a value which is written, even 0, is checked as written.
// This form of UnmarshalYAML keeps the decoder, and with it the refusal of unknown keys.

func defaults() *Config {
	return &Config{
		StateDir:      "/var/lib/oodrel",
		Limits:        Limits{Upload: 2 << 30, Files: 10_000, RequestTime: 15 * time.Minute},
		CheckInterval: 30 * time.Second,
		Sandbox:       defaultSandbox(),
	}
}

// DefaultApp is an application of which nothing is said.
func DefaultApp() App {
	return App{
		Jar: "app.jar", LibDir: "lib", LoaderPath: DefaultLoaderPath("lib"), Strategy: Restart,
		Health: Health{
			Type: "http", Host: "127.0.0.1", Path: "/actuator/health", Timeout: time.Minute, AwaitRunners: true, WarmupRounds: 1, SmokeTimeout: time.Minute,
		},
		BlueGreen: Overlap{DrainTimeout: 30 * time.Second, HoldWork: true},
		Canary:    Canary{Time: 2 * time.Minute, MinRequests: 50, ExtraErrors: 1, Slowdown: 2},
		Reload:    Reloading{Otherwise: Restart, MaxLeaked: 30},
		Gate:      Gate{BizSize: gate.DefaultBizSize},
		Log:       Log{MaxSize: 50 << 20, Keep: 3, Retain: 30 * 24 * time.Hour},
		Keep:      30, KeepPrepared: 24 * time.Hour,
	}
}

// UnmarshalYAML decodes over the defaults.
func (a *App) UnmarshalYAML(decode func(any) error) error {
	type app App
	*a = DefaultApp()
	a.LoaderPath = nil
	err := decode((*app)(a))
	a.LibDir = strings.TrimSuffix(a.LibDir, "/")
	if a.LoaderPath == nil {
		a.LoaderPath = DefaultLoaderPath(a.LibDir)
	}
	return err
}

// UnmarshalYAML decodes over the defaults.
func (r *Run) UnmarshalYAML(decode func(any) error) error {
	type run Run
	// Spring waits 30 s for each phase of its shutdown, and only then destroys its beans.
	*r = Run{Java: "java", StopTimeout: 90 * time.Second, Runtime: true}
	return decode((*run)(r))
}

// UnmarshalYAML decodes over the defaults.
func (s *Service) UnmarshalYAML(decode func(any) error) error {
	type service Service
	*s = Service{Timeout: 2 * time.Minute}
	return decode((*service)(s))
}

// UnmarshalYAML decodes over the app's defaults, and notes whether a path is written.
func (h *Health) UnmarshalYAML(decode func(any) error) error {
	type health Health
	usual := h.Path
	h.Path = ""
	err := decode((*health)(h))
	h.PathStated, h.Path = h.Path != "", cmp.Or(h.Path, usual)
	return err
}

// UnmarshalYAML reads a size with or without a unit.
func (s *Size) UnmarshalYAML(node *yaml.Node) error {
	bytes, err := humanize.ParseBytes(node.Value)
	if err != nil || bytes > math.MaxInt64/2 {
		return fmt.Errorf("line %d: %q is not a size such as 50MB or 2GiB", node.Line, node.Value)
	}
	*s = Size(bytes)
	return nil
}
