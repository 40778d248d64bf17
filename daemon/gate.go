package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"oodrel/daemon/api"
	"oodrel/daemon/client"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/releases/placement"
	"oodrel/internal/codes"
	"oodrel/internal/digest"
	"oodrel/internal/fault"
	"oodrel/internal/tempdir"
	"oodrel/release"
	"oodrel/release/gate"
	"oodrel/release/reloadable"
)

// GateRequest is a run of the gate on files that are in no store.
type GateRequest struct {
	// Tree is the release; or with Jars or Remove, what they change.
	Tree *client.Files
	// Base, if it has files, is what the release is judged against.
	Base, Jars    *client.Files
	Remove, Allow []string
	// Reload also asks whether the change can be reloaded.
	Reload bool
	// App holds the settings that a configuration would give.
	App config.App
}

// Gate runs the rules with no daemon and no configuration.
func Gate(request GateRequest) (out api.GateOutput, err error) {
	if err := cmp.Or(request.App.Gate.Check(), api.CheckAllow(request.Allow)); err != nil {
		return out, err
	}
	jdk, jdkErr := localJDK(request.App.Gate.JDK)
	if jdkErr != nil && request.App.Gate.JDK != "" {
		return out, fault.New(codes.NoJava, "%w", jdkErr).WithHint("--jdk names the directory that holds bin/java and the file `release`")
	}
	files := &loose{home: request.App.Layout(), paths: map[string]string{}}
	defer files.close()
	base, target, err := files.releases(request)
	if err != nil {
		return out, err
	}
	in := gate.Input{
		Base: gate.Tree{Files: base, Open: files.open}, Target: gate.Tree{Files: target, Open: files.open}, Removed: request.Remove,
		JDK: func() (gate.JDK, error) { return jdk, jdkErr }, Settings: request.App.Gate.Settings(),
		MainClass: request.App.MainClass, JarInLib: files.home.JarInLib(),
	}
	for _, entry := range request.App.LoaderPath {
		treePath, managed := request.App.InRelease(entry)
		if !managed {
			return out, api.BadRequest("%.200q is not at or below lib/", entry).WithHint("the gate sees only the tree, so copy other jars into it")
		}
		in.LoaderPath = append(in.LoaderPath, gate.PathEntry{Path: treePath})
	}
	findings := new(gate.Gate).Check(in)
	gate.Allow(findings, request.Allow)
	if request.Reload && base != nil {
		libraries := func() (reloadable.Libraries, error) { return reloadable.ReadLibraries(base, files.open) }
		findings = append(findings, reloadable.Judge(base, target, files.open, libraries)...)
	}
	out = api.GateOutput{
		OK: len(fault.Errors(findings)) == 0, Java: jdk.Release, Files: len(target), Findings: slices.Concat([]fault.Finding{}, findings, files.ignored),
	}
	for _, rule := range gate.Rules() {
		out.Rules = append(out.Rules, api.GateRule{Name: string(rule), Level: string(in.Level(rule))})
	}
	if out.Findings == nil {
		out.Findings = []fault.Finding{}
	}
	return out, nil
}

func localJDK(home string) (gate.JDK, error) {
	home = cmp.Or(home, os.Getenv("JAVA_HOME"))
	if home != "" {
		return gate.ReadJDK(home)
	}
	java, err := exec.LookPath("java")
	if err != nil {
		return gate.JDK{}, err
	}
	return gate.JDKOf(java)
}

// loose knows where the files of a request lie, by digest.
type loose struct {
	home release.Home
	// unpacked has the parts of boot jars.
	unpacked []string
	paths    map[string]string
	ignored  []fault.Finding
}

func (l *loose) open(file release.File) (*os.File, error) { return os.Open(l.paths[file.SHA256]) }

func (l *loose) releases(request GateRequest) (base, target release.Manifest, err error) {
	if base, err = l.apply(nil, request.Base, nil); err != nil {
		return nil, nil, fmt.Errorf("--base: %w", err)
	}
	if base != nil && len(request.Jars.All()) == 0 {
		target, err = l.apply(nil, request.Tree, request.Remove)
		return base, target, err
	}
	if len(request.Tree.All()) == 0 {
		target, err = l.apply(base, request.Jars, request.Remove)
		return base, target, err
	}
	tree, err := l.apply(nil, request.Tree, nil)
	if err != nil || len(request.Jars.All())+len(request.Remove) == 0 {
		return nil, tree, err
	}
	if base == nil {
		base = tree
	}
	target, err = l.apply(tree, request.Jars, request.Remove)
	return base, target, err
}

func (l *loose) close() {
	for _, dir := range l.unpacked {
		tempdir.Remove(dir)
	}
}

func (l *loose) inParts(sources []client.Source) ([]client.Source, error) {
	i := slices.IndexFunc(sources, func(source client.Source) bool { return source.Role == api.RoleBootJar })
	if i < 0 {
		return sources, nil
	}
	whole, info, err := digest.OpenRegular(sources[i].Path)
	if err != nil {
		return nil, err
	}
	defer whole.Close()
	parts, err := release.SplitBootJar(whole, info.Size(), sources[i].Name)
	if err != nil {
		return nil, err
	}
	sources = slices.Delete(sources, i, i+1)
	dir, err := tempdir.Fill(func(_ context.Context, dir string) error {
		for n, part := range parts {
			source := client.Source{Role: api.RoleBootJarPart, Name: part.Path, Path: filepath.Join(dir, strconv.Itoa(n))}
			sources = append(sources, source)
			if err := writePart(source.Path, part); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		l.unpacked = append(l.unpacked, dir)
	}
	return sources, err
}

func writePart(path string, part io.Reader) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, part)
	return errors.Join(err, file.Close())
}

// apply returns nil if there is nothing to apply.
func (l *loose) apply(to release.Manifest, files *client.Files, remove []string) (release.Manifest, error) {
	all, err := l.inParts(files.All())
	if err != nil || len(all)+len(remove) == 0 {
		return nil, err
	}
	items := make([]placement.Item, len(all))
	var reading errgroup.Group
	reading.SetLimit(runtime.GOMAXPROCS(0))
	for i, file := range all {
		reading.Go(func() error {
			treePath, err := placement.Place(file.Role, file.Name)
			items[i].Role = file.Role
			if err == nil {
				items[i].File, err = release.Examine(file.Path, treePath)
			}
			return err
		})
	}
	if err := reading.Wait(); err != nil {
		return nil, err
	}
	var atTop []string
	home := l.home
	for i, item := range items {
		l.paths[item.SHA256] = all[i].Path
		if item.Role == api.RoleFile { // no host says where it belongs
			home.Shipped = append(home.Shipped, all[i].Name)
		}
		if !strings.Contains(item.Path, "/") && !item.Shipped() {
			atTop = append(atTop, item.Path)
		}
	}
	if len(atTop) == 1 { // no configuration names it, and there is no doubt
		home.Jar = atTop[0]
	}
	edit, ignored, err := placement.Sort(items, remove, home, l.open)
	if err != nil {
		return nil, err
	}
	l.ignored = slices.Concat(l.ignored, files.Findings(), ignored)
	manifest, err := to.Apply(edit, l.open)
	if fault.Is(err, codes.NoApplicationJar) {
		return nil, fault.From(err).WithHint("a tree holds %s and lib/; --jar names another application jar", home.Jar)
	}
	return manifest, err
}
