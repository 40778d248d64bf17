// Package discover describes an existing installation as a configuration. It only reads.
package discover

import (
	"bytes"
	"cmp"
	"fmt"
	"os/user"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"oodrel/daemon/config"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/loader"
)

// Request says where to look, and overrides what cannot be found out.
type Request struct {
	Home          string
	PID, Port     int
	App, StateDir string
}

// The sections that init writes: those of package config, less every key that is at its default.
type (
	document struct {
		StateDir string          `yaml:"state_dir"`
		Apps     map[string]*app `yaml:"apps"`
	}
	app struct {
		Home         string    `yaml:"home"`
		Jar          string    `yaml:"jar"`
		LibDir       string    `yaml:"lib_dir,omitempty"`
		LoaderPath   *[]string `yaml:"loader_path,flow,omitempty"`
		MainClass    string    `yaml:"main_class,omitempty"`
		ClassPath    []string  `yaml:"class_path,flow,omitempty"`
		Run          *run      `yaml:"run,omitempty"`
		Service      *service  `yaml:"service,omitempty"`
		Health       health    `yaml:"health,omitempty"`
		TrackedFiles []string  `yaml:"tracked_files,flow,omitempty"`
	}
	run struct {
		Port        int               `yaml:"port"`
		User        string            `yaml:"user"`
		Java        string            `yaml:"java,omitempty"`
		JavaOptions []string          `yaml:"java_options,omitempty"`
		Args        []string          `yaml:"args,omitempty"`
		Env         map[string]string `yaml:"env,omitempty"`
		Umask       string            `yaml:"umask,omitempty"`
	}
	service struct {
		Start []string `yaml:"start,flow"`
		Stop  []string `yaml:"stop,flow"`
		Port  int      `yaml:"port"`
		User  string   `yaml:"user"`
	}
	health struct {
		Type string `yaml:"type,omitempty"`
		Host string `yaml:"host,omitempty"`
		Port int    `yaml:"port,omitempty"`
		Path string `yaml:"path,omitempty"`
	}
)

// installation is what is known so far.
type installation struct {
	Request
	// launch is the running JVM's, or the best guess at it.
	launch   loader.Launch
	model    *loader.Model
	uid      int
	unit     *unit
	settings settings
	app      app
	findings []fault.Finding
}

func (in *installation) note(severity fault.Severity, code, hint, format string, args ...any) {
	in.findings = append(in.findings, fault.Finding{Code: code, Severity: severity, Message: fmt.Sprintf(format, args...), Hint: hint})
}

func cannotDescribe(format string, args ...any) *fault.Error {
	return fault.New(codes.CannotDescribe, format, args...).WithHint("write the configuration by hand, from configs/oodrel.yaml")
}

// Description is a configuration, with findings about what was guessed or left out.
type Description struct {
	Config   string
	Findings []fault.Finding
	// LacksRuntime is set if only the user can add it, to their start command. PID is the running JVM's, or 0.
	LacksRuntime bool
	PID          int
}

// Describe finds all that it can.
func Describe(request Request) (Description, error) {
	in := &installation{Request: request, findings: []fault.Finding{}}
	for _, step := range []func() error{in.locate, in.describeLayout, in.readSettings, in.describeStart, in.describeHealth} {
		if err := step(); err != nil {
			return Description{}, err
		}
	}
	in.trackConfigFiles()
	name := cmp.Or(in.App, strings.Trim(regexp.MustCompile(`[^A-Za-z0-9._-]+`).ReplaceAllString(filepath.Base(in.Home), "-"), "._-"), "app")
	text := bytes.NewBufferString("# Written by `oodrel init`. docs/configuration.md explains every key.\n")
	encoder := yaml.NewEncoder(text)
	encoder.SetIndent(2)
	if err := encoder.Encode(document{StateDir: in.StateDir, Apps: map[string]*app{name: &in.app}}); err != nil {
		return Description{}, err
	}
	if err := config.Check(text.String()); err != nil {
		return Description{}, cannotDescribe("oodrel cannot manage this installation as it is: %w", err)
	}
	return Description{Config: text.String(), Findings: in.findings, LacksRuntime: in.app.Service != nil && in.facts().Protocol == 0, PID: in.PID}, nil
}

func (in *installation) userName() string {
	if in.PID == 0 && in.unit != nil {
		return cmp.Or(in.unit.user, "root")
	}
	if account, err := user.LookupId(strconv.Itoa(in.uid)); err == nil {
		return account.Username
	}
	in.note(fault.SeverityWarning, codes.UserUnknown, "add the account to /etc/passwd, or name another", "uid %d has no entry in /etc/passwd", in.uid)
	return strconv.Itoa(in.uid)
}

// trackConfigFiles also names files that are not there: Spring would read one that appears later.
func (in *installation) trackConfigFiles() {
	in.app.TrackedFiles = []string{"application*.{properties,yml,yaml}", "config/**/*.{properties,yml,yaml}", "loader.properties"}
}
