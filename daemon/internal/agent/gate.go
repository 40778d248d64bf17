package agent

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	runner "oodrel/daemon/internal/jvm"
	"oodrel/internal/digest"
	"oodrel/internal/fault"
	"oodrel/loader"
	"oodrel/release"
	"oodrel/release/gate"
)

// gateInput describes a change of the app to the gate. The intake may be nil.
func (a *app) gateInput(base, target release.Manifest, intake *release.Intake) gate.Input {
	open := a.Open
	if intake != nil {
		open = intake.Open
	}
	in := gate.Input{
		Base: gate.Tree{Files: base, Open: open}, Target: gate.Tree{Files: target, Open: open},
		JDK: a.jdk, Settings: a.config.Gate.Settings(),
	}
	for _, entry := range a.config.LoaderPath {
		if treePath, managed := a.config.InRelease(entry); managed {
			in.LoaderPath = append(in.LoaderPath, gate.PathEntry{Path: treePath})
		} else {
			in.LoaderPath = append(in.LoaderPath, gate.PathEntry{Path: entry, Outside: a.outside(entry)})
		}
	}
	return in
}

// passGate refuses a new release that the rules find an error in, and notes the rest.
func (j *job) passGate(d *draft) error {
	if d == nil || d.judged == nil {
		return nil
	}
	j.step("gate")
	findings := j.agent.gate.Check(*d.judged)
	gate.Allow(findings, j.override.Allow)
	failing := fault.Errors(findings)
	if len(failing) == 0 {
		j.note(findings...)
		return nil
	}
	return fault.New(fault.Refused, "gate_refused", "the gate refuses the release: %s; nothing was changed", gate.ErrorsByJar(findings)).
		WithHint("follow the hints above; if a finding is wrong, override it with --allow %s --reason TEXT", failing[0].Code).WithFindings(findings...)
}

func (a *app) jdk() (gate.JDK, error) {
	if a.config.Gate.JDK != "" {
		return gate.ReadJDK(a.config.Gate.JDK)
	}
	var running runner.Process
	if a.config.Run == nil {
		running, _ = a.runner.Find() // without one, the JDK is unknown, and the gate says so
	}
	jdk, err := runner.LocateJDK(a.config, a.account, running.PID)
	if err == nil && jdk.Release == 0 {
		err = errors.New("oodrel does not start the JVM, and none runs")
	}
	return jdk, err
}

// maxOutside keeps an entry such as / from being walked whole.
const maxOutside = 50_000

// outside lists the jars and classes that an entry of loader.path adds from beyond the release.
// If they cannot be listed, it returns one that cannot be opened, so that the gate knows what it does not know.
func (a *app) outside(entry string) (files []gate.Outside) {
	root, seen := a.inHome(filepath.Clean(strings.TrimSuffix(strings.TrimSpace(entry), "/*"))), 0
	err := filepath.WalkDir(root+string(filepath.Separator), func(path string, found fs.DirEntry, err error) error {
		if seen++; seen > maxOutside {
			return fmt.Errorf("it holds more than %d files", maxOutside)
		}
		if path = filepath.Clean(path); path == root && loader.IsArchive(path) {
			err = nil // a jar, which is no directory
		} else if err != nil || found.IsDir() || (!loader.IsArchive(path) && filepath.Ext(path) != ".class") {
			return err
		}
		if info, err := os.Stat(path); err == nil { // else the launcher skips it too
			files = append(files, gate.Outside{
				Name: strings.TrimPrefix(strings.TrimPrefix(path, root), "/"), Key: fmt.Sprint(path, digest.StampOf(info), info.ModTime()),
				Open: func() (*os.File, error) { return runner.OpenAppFile(a.config, path) },
			})
		}
		return err
	})
	if strings.Contains(entry, "${") {
		err = errors.New("only the launcher can fill in its placeholder")
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return []gate.Outside{{Key: root, Open: func() (*os.File, error) { return nil, err }}}
	}
	return files
}
