package jvm

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"

	"oodrel/daemon/config"
	"oodrel/daemon/internal/jvm/keeper"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/loader"
	"oodrel/release"
)

// Command is how the configuration says that the JVM starts: from a release's tree, or with no
// tree, from the files in its home. For an app that something else starts it is the plainest guess.
func Command(app *config.App, account Account, launch Launch) (loader.Launch, error) {
	return command(app, account, launch, keeper.Ports{})
}

func command(app *config.App, account Account, launch Launch, ports keeper.Ports) (loader.Launch, error) {
	run := cmp.Or(app.Run, &config.Run{Java: "java", Port: app.Port()})
	jar, dir := cmp.Or(launch.Jar, app.Jar), cmp.Or(launch.Dir, app.Home)
	if launch.Jar == "" && dir != app.Home {
		jar = app.Home + "/" + app.Jar
	}
	env, err := environment(app, run, account)
	if err != nil {
		return loader.Launch{}, err
	}
	// Of two equal options the later wins: the user may change what comes first, and not what follows.
	var defaults []string
	options, err := release.InTree(launch.Tree).JavaOptions(launch.Files)
	if err != nil {
		return loader.Launch{}, fault.New(codes.BadJavaOptions, "the Java options of %s: %w", launch.Release, err).WithHint("run `oodrel verify --repair`")
	}
	if entries := loaderPathOf(app, launch.Files); len(entries) > 0 {
		options = append(options, "-Dloader.path="+LoaderPath(app, entries, launch.Tree))
	}
	options = append(options, "-Dserver.port="+strconv.Itoa(cmp.Or(ports.Serve, run.Port)), "-Dooder.biz.expect="+strings.Join(bizJars(launch.Files), ","))
	if app.PublicAddress() != "" {
		options = append(options, "-Dserver.address="+app.PublicAddress())
	}
	if app.Overlaps() && app.Nginx() == nil && app.Health.Port != run.Port {
		options = append(options, "-Dmanagement.server.port="+strconv.Itoa(app.Health.Port))
	}
	if ports.Serve != 0 { // only nginx can reach it there
		defaults, options = []string{"-Dserver.forward-headers-strategy=native"}, append(options, "-Dserver.address="+loopback)
	}
	if ports.Health != ports.Serve {
		options = append(options, "-Dmanagement.server.port="+strconv.Itoa(ports.Health), "-Dmanagement.server.address="+loopback)
	}
	return loader.Launch{Dir: dir, Env: env, Args: slices.Concat([]string{run.Java}, defaults, run.JavaOptions, options, mainOf(app, jar), run.Args)}, nil
}

// loaderPathOf leaves lib/ out for a boot jar that has nothing there, so that it starts as under `java -jar`.
func loaderPathOf(app *config.App, files release.Manifest) []string {
	if files.BootJar() == "" || slices.ContainsFunc(files, func(file release.File) bool { return strings.HasPrefix(file.Path, "lib/") }) {
		return app.LoaderPath
	}
	return slices.DeleteFunc(slices.Clone(app.LoaderPath), func(entry string) bool { _, managed := app.InRelease(entry); return managed })
}

// mainOf returns the words that say what the JVM starts.
func mainOf(app *config.App, jar string) []string {
	if app.MainClass == "" {
		return []string{"-jar", jar}
	}
	classPath := slices.Clone(app.ClassPath)
	if i := slices.IndexFunc(classPath, app.IsJar); i >= 0 {
		classPath[i] = jar
	}
	return []string{"-cp", cmp.Or(strings.Join(classPath, ":"), jar), app.MainClass}
}

func bizJars(files release.Manifest) (names []string) {
	for _, file := range files {
		if file.Layer() == release.Biz && loader.IsArchive(file.Path) {
			names = append(names, file.Name())
		}
	}
	return names
}

// LoaderPath joins the entries, with real paths into the tree for those that a release manages.
// That makes a JVM immune to later flips of the pointer.
func LoaderPath(app *config.App, entries []string, tree string) string {
	entries = slices.Clone(entries)
	for i, entry := range entries {
		if treePath, managed := app.InRelease(entry); managed && tree != "" {
			entries[i] = tree + "/" + treePath
		}
	}
	return strings.Join(entries, ",")
}

// LaunchOf reads how a running process was started.
func LaunchOf(pid int) (launch loader.Launch, err error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return launch, err
	}
	var errs [3]error
	launch.Args, errs[0] = process.CmdLine()
	launch.Env, errs[1] = process.Environ()
	launch.Dir, errs[2] = process.Cwd()
	return launch, errors.Join(errs[:]...)
}

// environment is the account's, then env_file, then env. The file is read at every start.
func environment(app *config.App, run *config.Run, account Account) ([]string, error) {
	values := map[string]string{}
	for _, pair := range account.environment() {
		name, value, _ := strings.Cut(pair, "=")
		values[name] = value
	}
	if run.EnvFile != "" {
		fromFile, err := readEnvFile(app, run.EnvFile)
		if err != nil {
			return nil, fault.New(codes.BadEnvFile, "run.env_file: %w", err).WithHint("it holds one NAME=value on each line")
		}
		maps.Copy(values, fromFile)
	}
	maps.Copy(values, run.Env)
	var env []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		env = append(env, name+"="+values[name])
	}
	return env, nil
}
