package apps

import (
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"oodrel/daemon/internal/jvm"
	"oodrel/release/gate"
	"oodrel/release/properties"
)

// gateHost tells the gate what a JVM of the app would get from outside its release, and which beans the running one has.
func (a *App) gateHost() gate.Host {
	host := gate.Host{Beans: map[string][]string{}}
	running, _ := a.Runner.Find() // without one, no beans are known
	if running.PID != 0 {
		for _, jar := range running.Facts().Jars {
			name := path.Base(jar.Source.Path())
			host.Beans[name] = append(host.Beans[name], jar.Beans...)
		}
	}
	var err error
	if host.Properties, err = a.hostProperties(running); err != nil {
		host.Unknown = err.Error()
	}
	if a.Config.Run == nil {
		host.Unknown = "oodrel does not start the JVM, and so does not know its next options"
	} else if filepath.Base(a.Config.Run.Java) != "java" {
		host.Unknown = "run.java may be a script that adds options"
	}
	return host
}

func (a *App) hostProperties(running jvm.Process) ([]properties.Source, error) {
	launch, err := jvm.Command(a.Config, a.Account, jvm.Launch{})
	if a.Config.Run == nil && running.PID != 0 {
		launch, err = jvm.LaunchOf(running.PID)
	}
	if err != nil {
		return nil, err
	}
	sources := []properties.Source{properties.OfCommand(launch.Args, launch.Env)}
	dirs := []string{cmp.Or(running.Spec.Dir, launch.Dir)}
	for _, entry := range a.Config.LoaderPath {
		if _, managed := a.Config.InRelease(entry); !managed {
			dirs = append(dirs, a.InHome(filepath.Clean(entry)))
		}
	}
	for _, dir := range dirs {
		for _, pattern := range []string{"*", "config/*", "config/*/*"} {
			names, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are well formed
			for _, name := range names {
				found, err := a.readProperties(dir, name)
				if err != nil {
					return sources, fmt.Errorf("%s cannot be read: %w", filepath.Join(dir, name), err)
				}
				sources = append(sources, found...)
			}
		}
	}
	return sources, nil
}

// readProperties takes any file of properties, since a @PropertySource may name it.
func (a *App) readProperties(dir, name string) ([]properties.Source, error) {
	if !properties.Holds(name) || a.Config.Ships(filepath.Join(dir, name)) { // the gate has the release's own
		return nil, nil
	}
	file, err := jvm.OpenAppFile(a.Config, filepath.Join(dir, name))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, properties.MaxBytes))
	if err != nil {
		return nil, err
	}
	return properties.Read(name, data)
}
