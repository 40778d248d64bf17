package jvm

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"oodrel/daemon/internal/jvm/applog"
	"oodrel/daemon/internal/jvm/keeper"
	"oodrel/internal/disk"
	"oodrel/internal/lazy"
	"oodrel/release"
	"oodrel/release/reloadable"
)

// The runtime reloads if it finds these variables.
const treeVariable, librariesVariable = "OODREL_TREE=", "OODREL_LIBRARIES="

// forReloads returns the spec of a JVM that reloads, or as it is if the release must start plainly. The log says why.
func (k *Kept) forReloads(spec keeper.Spec, launch Launch) keeper.Spec {
	if !k.app.Strategy.Reloads() || spec.Runtime == "" || launch.Plain {
		return spec
	}
	open := release.InTree(launch.Tree)
	libraries, err := k.Libraries(launch.Files, open, true)
	why := libraries.WhyNoStart(launch.Files, open)
	if err != nil {
		why = err.Error()
	}
	if why != "" {
		applog.Note(spec.Log, "this JVM will take no reload: "+why)
		return spec
	}
	spec.Env = append(slices.Clone(spec.Env), treeVariable+launch.Tree, librariesVariable+k.librariesPath(launch.Files))
	return spec
}

func (k *Kept) librariesPath(files release.Manifest) string {
	return filepath.Join(filepath.Dir(k.keeper.Dir), "libraries", reloadable.Key(files))
}

// Libraries returns what the generations of a release's JVM share. Reading a platform takes a second, so a start keeps the result.
func (k *Kept) Libraries(files release.Manifest, open release.Opener, keep bool) (reloadable.Libraries, error) {
	path := k.librariesPath(files)
	kept, err := os.ReadFile(path)
	if err == nil && keep {
		err = os.Chtimes(path, time.Time{}, time.Now())
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return reloadable.Unmarshal(kept), err
	}
	libraries, err := reloadable.ReadLibraries(files, open)
	if err != nil || !keep {
		return libraries, err
	}
	if err := errors.Join(disk.EnsureDir(disk.Host(), filepath.Dir(path), 0o711), disk.ReplaceDurably(disk.Host(), path, libraries.Marshal(), 0o444)); err != nil {
		return libraries, fmt.Errorf("writing the list of shared libraries: %w", err)
	}
	return libraries, sweepLibraries(filepath.Dir(path))
}

// sweepLibraries keeps the lists that were used last, among which are those of the JVMs that run.
func sweepLibraries(dir string) error {
	const kept = 8
	entries, err := os.ReadDir(dir)
	var lists []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			lists = append(lists, info)
		}
	}
	slices.SortFunc(lists, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, list := range lists[min(kept, len(lists)):] {
		err = errors.Join(err, disk.Discard(disk.Host(), dir+"/"+list.Name()))
	}
	return err
}

var sharingFailure = lazy.Regexp(`IllegalAccessError|loader constraint violation|duplicate class definition|non-public interface|CodeGenerationException`)

// FailedBySharing reports a start that may have failed only because the libraries had a class loader of their own.
func FailedBySharing(jvm Process, failure error) bool {
	failed, known := errors.AsType[StartFailure](failure)
	shared := slices.ContainsFunc(jvm.Spec.Env, func(pair string) bool { return strings.HasPrefix(pair, librariesVariable) })
	return known && shared && slices.ContainsFunc(failed.causes, sharingFailure().MatchString)
}
