package release

import (
	"io/fs"
	"os"
	"slices"

	"oodrel/internal/codes"
	"oodrel/internal/digest"
	"oodrel/internal/disk"
	"oodrel/internal/fault"
)

// Audit is the result of reading every stored byte of an app.
type Audit struct {
	Releases, Objects int
	Findings          []fault.Finding

	trees   []Info              // damaged
	objects []File              // damaged
	copies  map[string][]string // digest to the paths in trees that should hold it
}

// Reread has the journal read again from its start, since silent damage leaves its stamp alone.
func (a *App) Reread() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.journal, a.copy, a.ledger = journal{path: a.journal.path}, journal{path: a.copy.path}, newLedger()
}

// Verify compares the manifests, objects and trees of all kept releases with their digests.
// It trusts no cached digest.
func (a *App) Verify() (*Audit, error) {
	releases, err := a.Releases()
	if err != nil {
		return nil, err
	}
	audit := &Audit{copies: map[string][]string{}}
	fresh := &digest.Cache{} // so that a file which many trees share is read once
	for _, info := range slices.DeleteFunc(releases, func(info Info) bool { return info.State == Pruned }) {
		findings, damagedTree := a.verifyRelease(audit, fresh, info)
		// Verify holds no lock, so what it missed may just have been pruned or rebuilt.
		if now, _, err := a.Find(info.ID); err != nil {
			return nil, err
		} else if now.State == Pruned || now.Tree != info.Tree {
			continue
		}
		audit.Releases++
		audit.Findings = append(audit.Findings, findings...)
		if damagedTree {
			audit.trees = append(audit.trees, info)
		}
	}
	audit.Objects = len(audit.copies)
	return audit, nil
}

func (a *App) verifyRelease(audit *Audit, fresh *digest.Cache, info Info) (findings []fault.Finding, damagedTree bool) {
	manifest, err := a.readManifest(info)
	if err != nil {
		cause := fault.From(err)
		return []fault.Finding{{Code: cause.Code, Severity: fault.SeverityError, Path: a.manifestPath(info.ID), Message: cause.Message, Hint: cause.Hint}}, true
	}
	var unseen []File
	for _, file := range manifest {
		if audit.copies[file.SHA256] == nil {
			unseen = append(unseen, file)
		}
		audit.copies[file.SHA256] = append(audit.copies[file.SHA256], a.TreePath(info)+"/"+file.Path)
	}
	sums := make([]string, len(unseen))
	// An object that cannot be read has no digest, which is the finding.
	eachInParallel(len(unseen), func(i int) { sums[i], _ = a.store.digests.Rehash(a.store.objectPath(unseen[i].SHA256)) })
	for i, file := range unseen {
		if sums[i] != file.SHA256 {
			findings, audit.objects = append(findings, objectDamaged(file)), append(audit.objects, file)
		}
	}
	damages := a.inspectTree(fresh, a.TreePath(info), manifest)
	for _, d := range damages {
		// Silent damage leaves the stamp alone, so the cache that activations trust must learn of it.
		_, _ = a.store.digests.Rehash(a.TreePath(info) + "/" + d.path)
	}
	if pointed, _ := a.PointedTree(); pointed == info.Tree { // any other gets its copy when it goes into service
		findings = append(findings, a.InspectHomeJar(info, manifest)...)
	}
	return append(findings, a.damageFindings(info, damages)...), len(damages) > 0
}

// Repair mends what Verify found: objects from intact trees, manifests from intact trees, and trees
// from the objects. The findings say what was done, and as errors what could not be.
func (s *Session) Repair(audit *Audit) (findings []fault.Finding, err error) {
	for _, file := range audit.objects {
		finding := objectDamaged(file)
		finding.Hint = "no tree has an intact copy; send the jar again"
		for _, source := range audit.copies[file.SHA256] {
			if sum, err := s.store.digests.Rehash(source); err != nil || sum != file.SHA256 {
				continue
			}
			if err := s.store.restoreObject(source, file.SHA256); err != nil {
				return findings, err
			}
			finding = objectRestored(file, source)
			break
		}
		findings = append(findings, finding)
	}
	for _, info := range audit.trees {
		done, err := s.repairRelease(info)
		if fault.Is(err, codes.ObjectDamaged) || fault.Is(err, codes.ManifestDamaged) {
			cause := fault.From(err)
			done, err = []fault.Finding{{
				Code: cause.Code, Severity: fault.SeverityError, Path: s.TreePath(info),
				Message: "release " + info.ID + " cannot be repaired: " + cause.Message, Hint: "prepare " + info.ID + " again from the same jars",
			}}, nil
		}
		findings = append(findings, done...)
		if err != nil {
			return findings, err
		}
	}
	return findings, nil
}

// SyncRepairs makes restored objects and manifests durable.
func (s *Session) SyncRepairs() error {
	return disk.SyncAll(s.store.fs, s.store.path("objects"), s.path("manifests"))
}

func (s *Session) repairRelease(info Info) ([]fault.Finding, error) {
	manifest, damaged := s.readManifest(info)
	if damaged == nil {
		_, findings, err := s.EnsureTree(info, manifest)
		return findings, err
	}
	// The journal has the content's digest, so an intact tree proves what the manifest said.
	if manifest, err := s.describeTree(s.TreePath(info)); err == nil && manifest.Content() == info.Content {
		return []fault.Finding{s.manifestRestored(info, damaged, "the release's tree")}, s.restoreManifest(info, manifest)
	}
	return nil, damaged
}

func (a *App) describeTree(tree string) (Manifest, error) {
	var files []File
	err := fs.WalkDir(os.DirFS(tree), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || path == homeJarLink || path == a.home.JarInLib() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		file := File{Path: path, Size: info.Size()}
		if file.SHA256, err = a.store.digests.Rehash(tree + "/" + path); err != nil {
			return err
		}
		err = file.identify(tree + "/" + path)
		files = append(files, file)
		return err
	})
	if err != nil {
		return nil, err
	}
	return NewManifest(files)
}

func objectDamaged(file File) fault.Finding {
	return fault.Finding{
		Code: codes.ObjectDamaged, Severity: fault.SeverityError, Path: file.Path,
		Message: "the stored copy of " + file.Path + " (object " + digest.Short(file.SHA256) + ") is missing or damaged",
		Hint:    "send the jar again, or run `oodrel verify --repair`",
	}
}

func objectRestored(file File, source string) fault.Finding {
	finding := objectDamaged(file)
	finding.Code, finding.Severity, finding.Hint = codes.ObjectRestored, fault.SeverityWarning, "it was restored from "+source
	return finding
}

func (a *App) manifestRestored(info Info, damaged error, source string) fault.Finding {
	return fault.Finding{
		Code: codes.ManifestRestored, Severity: fault.SeverityWarning, Path: a.manifestPath(info.ID),
		Message: damaged.Error(), Hint: "it was restored from " + source,
	}
}
