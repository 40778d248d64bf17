package apps

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"oodrel/daemon/internal/jvm"
	"oodrel/internal/digest"
	"oodrel/internal/proc"
	"oodrel/loader"
	"oodrel/release"
	"oodrel/release/gate"
)

// GateInput describes a change of the app to the gate.
func (a *App) GateInput(base, target release.Manifest, open release.Opener) gate.Input {
	in := gate.Input{
		Base: gate.Tree{Files: base, Open: open}, Target: gate.Tree{Files: target, Open: open},
		JDK: a.jdk, Host: a.gateHost, Settings: a.Config.Gate.Settings(),
		MainClass: a.mainClass(), JarInLib: a.Config.Layout().JarInLib(),
	}
	for _, entry := range a.Config.LoaderPath {
		if treePath, managed := a.Config.InRelease(entry); managed {
			in.LoaderPath = append(in.LoaderPath, gate.PathEntry{Path: treePath})
		} else {
			in.LoaderPath = append(in.LoaderPath, gate.PathEntry{Path: entry, Outside: a.outside(entry)})
		}
	}
	return in
}

// mainClass returns "" where the application jar's manifest decides.
func (a *App) mainClass() string {
	if a.Config.Run != nil || a.Config.MainClass != "" {
		return a.Config.MainClass
	}
	if running, _ := a.Runner.Find(); running.PID != 0 && proc.Mentions(running.PID, "PropertiesLauncher") { // without one, nothing is known
		return "PropertiesLauncher"
	}
	return ""
}

func (a *App) jdk() (gate.JDK, error) {
	if a.Config.Gate.JDK != "" {
		return gate.ReadJDK(a.Config.Gate.JDK)
	}
	var running jvm.Process
	if a.Config.Run == nil {
		running, _ = a.Runner.Find() // without one, the JDK is unknown, and the gate says so
	}
	jdk, err := jvm.LocateJDK(a.Config, a.Account, running.PID)
	if err == nil && jdk.Release == 0 {
		err = errors.New("oodrel does not start the JVM, and none runs")
	}
	return jdk, err
}

// maxOutside keeps an entry such as / from being walked whole.
const maxOutside = 50_000

// outside lists the jars and classes that an entry of loader.path adds from beyond the release.
// If they cannot be listed, it returns one that cannot be opened, so that the gate knows what it does not know.
func (a *App) outside(entry string) (files []gate.Outside) {
	root := a.InHome(filepath.Clean(strings.TrimSuffix(strings.TrimSpace(entry), "/*")))
	seen := 0
	err := filepath.WalkDir(root+string(filepath.Separator), func(path string, found fs.DirEntry, err error) error {
		seen++
		if seen > maxOutside {
			return fmt.Errorf("it holds more than %d files", maxOutside)
		}
		path = filepath.Clean(path)
		if path == root && loader.IsArchive(path) {
			err = nil // a jar, which is no directory
		} else if err != nil || found.IsDir() || (!loader.IsArchive(path) && filepath.Ext(path) != ".class") {
			return err
		}
		if info, err := os.Stat(path); err == nil { // else the launcher skips it too
			files = append(files, gate.Outside{
				Name: strings.TrimPrefix(strings.TrimPrefix(path, root), "/"), Key: fmt.Sprint(path, digest.StampOf(info), info.ModTime()),
				Open: func() (*os.File, error) { return jvm.OpenAppFile(a.Config, path) },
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
