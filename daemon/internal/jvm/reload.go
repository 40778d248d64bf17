package jvm

import (
	"archive/zip"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"oodrel/daemon/config"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/loader"
	"oodrel/loader/runtime"
	"oodrel/release"
)

const (
	tokenVariable = "OODER_BIZ_TOKEN="
	// maxArgument is Linux's limit on one argument.
	maxArgument = 128<<10 - 1
)

// pathWithoutBiz is the option loader.path for a JVM that loads its business jars itself. A directory
// above lib/biz would take them in, so its jars are named one by one, in the launcher's order.
func pathWithoutBiz(app *config.App, launch Launch) (string, error) {
	var entries []string
	for _, entry := range app.LoaderPath {
		treePath, managed := app.InRelease(entry)
		treePath = strings.TrimSuffix(treePath, "/*")
		switch {
		case !managed:
			entries = append(entries, entry)
		case release.LayerOf(treePath+"/") == release.Biz:
		case treePath != "lib":
			entries = append(entries, launch.Tree+"/"+treePath)
		default:
			var names []string
			for _, file := range launch.Files {
				if file.Layer() != release.Biz && file.Path != release.AppJar {
					names = append(names, strings.TrimPrefix(file.Path, "lib/"))
				}
			}
			for _, name := range loader.ScanOrder(names, launcherOf(launch.Tree)) {
				entries = append(entries, launch.Tree+"/lib/"+name)
			}
		}
	}
	option := "-Dloader.path=" + strings.Join(entries, ",")
	if len(option) > maxArgument {
		return "", fault.New(codes.TooLarge, "named one by one, the %d jars pass Linux's limit of 128 KiB for an argument", len(entries)).
			WithHint("use a shorter state_dir, or the strategy bluegreen")
	}
	return option, nil
}

func launcherOf(tree string) loader.Launcher {
	archive, err := zip.OpenReader(tree + "/" + release.AppJar)
	if err != nil {
		return loader.LauncherNew // it will not start, and says why
	}
	defer archive.Close()
	if slices.ContainsFunc(archive.File, func(entry *zip.File) bool { return entry.Name == loader.ClassicLauncherEntry }) {
		return loader.LauncherClassic
	}
	return loader.LauncherNew
}

// Loaders is what a JVM says of its business class loaders. examples/finance/reload has the protocol.
type Loaders struct {
	Directory string `json:"directory"`
	Draining  int    `json:"draining"`
	Closed    int    `json:"closed"`
}

// Declined is a JVM's word that it could not load a directory, and that its old code serves on.
type Declined struct {
	Cause string `json:"error"`
}

func (d Declined) Error() string { return "the JVM could not load it: " + d.Cause }

// AskLoaders asks which directory serves.
func AskLoaders(jvm Process) (Loaders, error) {
	return callLoaders(jvm, probeTimeout, http.MethodGet, "", "")
}

// CollectLoaders has the JVM collect its garbage first, so that the closed loaders are the leaked ones.
func CollectLoaders(app *config.App, jvm Process) (Loaders, error) {
	return callLoaders(jvm, app.Health.Timeout, http.MethodPost, "/collect", "")
}

// Hand has the JVM load a business directory, and switch to it.
func Hand(app *config.App, jvm Process, directory string) (Loaders, error) {
	return callLoaders(jvm, app.Health.Timeout, http.MethodPut, "", directory)
}

func callLoaders(jvm Process, timeout time.Duration, method, path, body string) (loaders Loaders, err error) {
	// The token goes to that JVM and to nobody else.
	to, err := reach(jvm, runtime.Facts{}, loopback, jvm.Spec.Ports.Reload)
	if err != nil {
		return loaders, fault.New(codes.NoReload, "the JVM takes no reload call: %w", err).
			WithHint("the application needs the module in examples/finance/reload; or choose another strategy")
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, to.url("/biz"+path), strings.NewReader(body))
	if err != nil {
		return loaders, err
	}
	request.Header.Set("Authorization", "Bearer "+jvm.token())
	response, err := to.client().Do(request)
	if err != nil {
		return loaders, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, 64<<10))
	var declined Declined
	switch {
	case err != nil:
		return loaders, err
	case response.StatusCode == http.StatusOK && json.Unmarshal(answer, &loaders) == nil:
		return loaders, nil
	case response.StatusCode == http.StatusUnprocessableEntity && json.Unmarshal(answer, &declined) == nil:
		return loaders, declined
	}
	return loaders, fmt.Errorf("%s %s answered %d %.200q", method, request.URL, response.StatusCode, answer)
}

func (p Process) token() string {
	for _, pair := range p.Spec.Env {
		if token, found := strings.CutPrefix(pair, tokenVariable); found {
			return token
		}
	}
	return ""
}

// CheckLaunch refuses, before anything is stopped, a release whose jars cannot be named one by one.
func (k *Kept) CheckLaunch(launch Launch) error {
	_, err := pathWithoutBiz(k.app, launch)
	return err
}

// Next has the keeper restart this JVM, should it die, on the release that it has been handed.
func (k *Kept) Next(jvm Process, launch Launch) error {
	spec, err := k.spec(launch, jvm.Spec.Ports, jvm.token())
	if err != nil {
		return err
	}
	spec.Launch, spec.Forwards = jvm.Spec.Launch, jvm.Spec.Forwards
	return k.keeper.Next(k.shared(k.withRuntime(spec), launch, &jvm))
}
