package release

import (
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"oodrel/internal/codes"
	"oodrel/internal/digest"
	"oodrel/internal/fault"
)

// damage is one way in which a tree differs from its manifest.
type damage struct {
	path, problem string
	// foreign is set if the file holds bytes that oodrel did not put there.
	foreign bool
}

const isMissing, otherBytes = "is missing", "has other bytes than the release declares"

// examineFile compares one file of a tree with its manifest entry. No problem means intact.
func examineFile(digests *digest.Cache, path string, file File, modes ...fs.FileMode) (info fs.FileInfo, problem string) {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, isMissing
	case err != nil:
		return nil, "cannot be examined: " + err.Error()
	case !info.Mode().IsRegular():
		return info, "is not a regular file"
	}
	sum, known := digests.Known(info)
	if !known {
		if sum, err = digests.Rehash(path); err != nil {
			return info, "cannot be read: " + err.Error()
		}
	}
	switch {
	case sum != file.SHA256:
		return info, otherBytes
	case !slices.Contains(modes, info.Mode()):
		return info, "has mode " + info.Mode().String() + " instead of " + modes[0].String()
	}
	return info, ""
}

// eachInParallel spreads the indexes over the cores, since a cold cache means hashing everything.
func eachInParallel(count int, do func(i int)) {
	var next atomic.Int64
	work := func() {
		for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
			do(i)
		}
	}
	var others sync.WaitGroup
	for range runtime.GOMAXPROCS(0) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
}

func (a *App) inspectTree(digests *digest.Cache, tree string, manifest Manifest) []damage {
	adopted, err := a.Adopted()
	if err != nil {
		return []damage{{path: "lib", problem: "cannot be examined: " + err.Error()}}
	}
	manifest = a.home.laidOut(manifest)
	found := make([]damage, len(manifest))
	eachInParallel(len(manifest), func(i int) {
		// A tree from before the adoption has the usual mode.
		_, problem := examineFile(digests, tree+"/"+manifest[i].Path, manifest[i], adopted.inTree(manifest[i].Path, a.home.Group).Mode, treeFile)
		found[i] = damage{manifest[i].Path, problem, problem == otherBytes}
	})
	found = slices.DeleteFunc(found, func(d damage) bool { return d.problem == "" })
	return append(found, strangers(tree, "", manifest)...)
}

// strangers finds what lies in a tree without being in its manifest.
func strangers(tree, dir string, manifest Manifest) (found []damage) {
	entries, err := os.ReadDir(tree + "/" + dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return []damage{{path: dir, problem: "cannot be listed: " + err.Error()}}
	}
	for _, entry := range entries {
		path := strings.TrimPrefix(dir+"/"+entry.Name(), "/")
		if entry.IsDir() {
			found = append(found, strangers(tree, path, manifest)...)
		} else if _, declared := manifest.at(path); !declared && (path != homeJarLink || entry.Type() != fs.ModeSymlink) {
			found = append(found, damage{path, "is not part of the release", entry.Type().IsRegular()})
		}
	}
	return found
}

// InspectTree compares a release's tree with its manifest, trusting cached digests.
func (a *App) InspectTree(info Info, manifest Manifest) []fault.Finding {
	return append(a.damageFindings(info, a.inspectTree(a.store.digests, a.TreePath(info), manifest)), a.InspectHomeJar(info, manifest)...)
}

func (a *App) damageFindings(info Info, damages []damage) (findings []fault.Finding) {
	for _, d := range damages {
		findings = append(findings, fault.Finding{
			Code: codes.TreeDamaged, Severity: fault.SeverityError, Path: a.TreePath(info) + "/" + d.path,
			Message: d.path + " in release " + info.ID + " " + d.problem,
			Hint:    "`oodrel verify --repair` builds a fresh tree and keeps the foreign bytes aside; ship changes with `oodrel deploy`",
		})
	}
	return findings
}

// InspectObjects finds the files of a release whose pristine copy is damaged, trusting cached digests.
// It passes over those that the intake, if there is one, is about to mend.
func (a *App) InspectObjects(manifest Manifest, intake *Intake) (findings []fault.Finding) {
	intact := make([]bool, len(manifest))
	eachInParallel(len(manifest), func(i int) { intact[i] = intake.Brings(manifest[i].SHA256) || a.store.has(manifest[i].SHA256) })
	for i, file := range manifest {
		if !intact[i] {
			findings = append(findings, objectDamaged(file))
		}
	}
	return findings
}
