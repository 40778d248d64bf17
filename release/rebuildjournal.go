package release

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"oodrel/internal/codes"
	"oodrel/internal/disk"
	"oodrel/internal/fault"
)

// rebuilding is a journal on its way to replacing one that is in doubt.
type rebuilding struct {
	app    *App
	ledger *ledger
	text   []byte
	// restored holds the releases that no record kept, the oldest first.
	restored []Info
	// described holds the manifests that had to be made from trees, by release.
	described map[string]Manifest
	findings  []fault.Finding
	err       error
}

// Presumed returns the state that RebuildJournal would give. It changes nothing.
func (a *App) Presumed(serving string) (Status, error) {
	r, err := a.planJournal(serving)
	if err != nil {
		return Status{}, err
	}
	return r.ledger.status(), nil
}

// RebuildJournal replaces the journal by what it, its copy and the stored releases say together, and
// keeps the old one aside. serving names the release that a JVM shows to be the active one, if any.
func (s *Session) RebuildJournal(serving string) (findings []fault.Finding, err error) {
	err = s.Exclusively(func() error {
		r, err := s.planJournal(serving)
		if err != nil {
			return err
		}
		findings = r.findings
		for id, manifest := range r.described {
			if err := s.restoreManifest(*r.ledger.kept[id], manifest); err != nil {
				return err
			}
		}
		if err := s.keepJournalAside(); err != nil {
			return err
		}
		if err := disk.ReplaceDurably(s.store.fs, s.path(journalName), r.text, privateFile); err != nil {
			return err
		}
		if err := disk.ReplaceDurably(s.store.fs, s.path(copyName), r.text, privateFile); err != nil {
			return err
		}
		return errors.Join(disk.Discard(s.store.fs, s.markPath()), s.store.fs.Sync(s.RunDir()))
	})
	return findings, err
}

func (s *Session) keepJournalAside() error {
	if isAbsent(s.path(journalName)) {
		return nil
	}
	if err := disk.EnsureDir(s.store.fs, s.path("aside"), privateDir); err != nil {
		return err
	}
	kept := s.asidePath(journalName)
	if err := disk.Clone(s.store.fs, s.path(journalName), kept, privateFile); err != nil {
		return err
	}
	return disk.SyncAll(s.store.fs, kept, s.path("aside"), s.path())
}

func (a *App) planJournal(serving string) (*rebuilding, error) {
	original, err := intactLines(a.path(journalName))
	second, copyErr := intactLines(a.path(copyName))
	if err := errors.Join(err, copyErr); err != nil {
		return nil, err
	}
	r := &rebuilding{app: a, ledger: newLedger(), described: map[string]Manifest{}}
	lines := mergeLines(original, second)
	for _, next := range lines {
		r.ledger.take(next)
	}
	if err := r.findUnrecorded(); err != nil {
		return nil, err
	}
	r.rewrite(lines)
	r.dropLost()
	pointed, err := a.PointedTree()
	if err != nil {
		return nil, err
	}
	r.restoreActive(serving, releaseOf(pointed))
	r.endPending()
	return r, r.err
}

func intactLines(path string) (lines []line, err error) {
	for next, err := range readLines(path, 0) {
		if err != nil {
			return nil, err
		}
		if _, intact := next.record(); intact {
			lines = append(lines, next)
		}
	}
	return lines, nil
}

// mergeLines joins two remains of one sequence, in its order.
func mergeLines(first, second []line) (merged []line) {
	// surplus is how much more often the rest of the second has a line than the rest of the first.
	surplus := map[uint32]int{}
	for _, next := range first {
		surplus[next.crc]--
	}
	for _, next := range second {
		surplus[next.crc]++
	}
	for len(first) > 0 && len(second) > 0 {
		switch {
		case first[0].crc == second[0].crc:
			merged = append(merged, first[0])
			first, second = first[1:], second[1:]
		case surplus[second[0].crc] > 0:
			merged = append(merged, second[0])
			surplus[second[0].crc]--
			second = second[1:]
		default:
			merged = append(merged, first[0])
			surplus[first[0].crc]++
			first = first[1:]
		}
	}
	return slices.Concat(merged, first, second)
}

func (r *rebuilding) add(record Record) {
	text, err := encodeLine(record)
	r.err = errors.Join(r.err, err)
	r.text = append(r.text, text...)
	r.ledger.apply(record, 0)
}

func (r *rebuilding) warn(code, hint, format string, args ...any) {
	r.findings = append(r.findings, fault.Finding{Code: code, Severity: fault.SeverityWarning, Message: fmt.Sprintf(format, args...), Hint: hint})
}

// dropLost ends the releases of which nothing is left.
func (r *rebuilding) dropLost() {
	for _, id := range slices.Sorted(maps.Keys(r.ledger.kept)) {
		if r.app.isGone(*r.ledger.kept[id]) {
			r.add(Record{Lost: id})
			r.warn(codes.ReleaseLost, "prepare it again from the same jars", "the manifest and the tree of %s are gone, so it counts as pruned", id)
		}
	}
}

// findUnrecorded finds each stored release that no record keeps.
func (r *rebuilding) findUnrecorded() error {
	ids, err := r.app.manifestIDs()
	trees, treesErr := listDir(r.app.path("releases"))
	if err := errors.Join(err, treesErr); err != nil {
		return err
	}
	for _, tree := range trees {
		if id := releaseOf(tree); r.ledger.releases[id] == nil && CheckID(id) == nil && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	for _, id := range ids {
		if r.ledger.kept[id] == nil {
			r.findRelease(id)
		}
	}
	slices.SortStableFunc(r.restored, func(a, b Info) int { return a.Created.Compare(b.Created) })
	return nil
}

// rewrite puts the record of a restored release before the first that names it, or those would say nothing.
func (r *rebuilding) rewrite(lines []line) {
	recorded := r.ledger.releases
	r.ledger = newLedger()
	restore := func(due func(id string) bool) {
		for _, info := range r.restored {
			if r.ledger.kept[info.ID] == nil && due(info.ID) {
				r.add(Record{Prepared: &info})
				r.warn(codes.ReleaseRestored, "what only its lost records said, such as a pin, is not known", "%s was restored from its files", info.ID)
			}
		}
	}
	for _, next := range lines {
		record, _ := next.record()
		restore(func(id string) bool {
			names := (record.Live != nil && record.Live.Release == id) || record.Failed == id || (record.Pin != nil && record.Pin.Release == id) ||
				(record.Operation != nil && record.Operation.From == id)
			return names && recorded[id] == nil && r.ledger.releases[id] == nil
		})
		r.restoreLive(record)
		r.ledger.take(next)
		r.text = append(r.text, frame(next.body)...)
	}
	restore(func(string) bool { return true })
}

// restoreLive makes up for a lost ending, since each operation begins by noting which release is active.
func (r *rebuilding) restoreLive(record Record) {
	if record.Intent == nil || record.Operation == nil {
		return
	}
	from := record.Operation.From
	if _, begun := r.ledger.offsets[lookupKey("", record.Operation.ID)]; !begun && from != r.ledger.active() && r.ledger.kept[from] != nil {
		r.add(Record{Live: &Live{Release: from, Back: true}})
	}
}

func (r *rebuilding) findRelease(id string) {
	info, manifest, restorable := r.app.storedRelease(id)
	if !restorable && info.Tree != "" {
		manifest, _ = r.app.describeTree(r.app.TreePath(info)) // what is no release stays as it is
		restorable = manifest != nil
		if restorable {
			r.described[id] = manifest
		}
	}
	if restorable {
		info.Content, info.Tree = manifest.Content(), cmp.Or(info.Tree, id)
		r.restored = append(r.restored, info)
	}
}

// storedRelease describes a release by its files alone. It can be restored from its manifest if that
// is whole, and its tree or its objects are there.
func (a *App) storedRelease(id string) (info Info, manifest Manifest, restorable bool) {
	stored, err := a.readManifestFile(id)
	if err == nil {
		manifest, err = NewManifest(stored.Files)
	}
	if stored.Release != nil {
		info = *stored.Release
	}
	info.ID, info.Tree = id, a.lastTreeOf(id)
	for _, path := range []string{a.manifestPath(id), a.TreePath(info)} {
		if file, err := os.Stat(path); err == nil && info.Created.IsZero() {
			info.Created = file.ModTime().UTC()
		}
	}
	lacksObject := func(file File) bool {
		return checkDigest(file.SHA256) != nil || isAbsent(a.store.objectPath(file.SHA256))
	}
	return info, manifest, err == nil && (info.Tree != "" || !slices.ContainsFunc(manifest, lacksObject))
}

// lastTreeOf names the newest tree that a release has on disk, or "".
func (a *App) lastTreeOf(id string) (last string) {
	trees, _ := listDir(a.path("releases")) // then Verify finds the tree missing
	for _, tree := range trees {
		if releaseOf(tree) == id && cmp.Or(cmp.Compare(len(tree), len(last)), strings.Compare(tree, last)) > 0 {
			last = tree
		}
	}
	return last
}

// restoreActive makes the release active that is in service, so that no JVM has to change.
func (r *rebuilding) restoreActive(serving, pointed string) {
	active := r.ledger.kept[pointed]
	if r.ledger.kept[serving] != nil && !r.ledger.ejected {
		active = r.ledger.kept[serving]
		r.add(Record{Wanted: new(true)})
	}
	if active == nil || active.ID == r.ledger.active() {
		return
	}
	if r.ledger.active() == "" && serving == "" {
		r.add(Record{Wanted: new(true)}) // no record says that it was stopped
	}
	if slices.Contains(r.ledger.wayBack, active.ID) { // a rollback was lost
		leaving := r.ledger.kept[r.ledger.active()]
		r.add(Record{Live: &Live{Release: active.ID, Back: true}, Withdrawing: r.withdrawing(leaving, active, "")})
	} else {
		for _, id := range append(r.wayTo(*active), active.ID) {
			r.add(r.liveRecord(r.ledger.kept[id], active))
		}
	}
	r.warn(codes.WayBackGuessed, "look at `oodrel rollback --dry-run` before you go back; freezes, votes and withdrawn jars of the lost records are not known",
		"no record says how %s became active; a rollback goes to %s", active.ID, cmp.Or(r.ledger.previous(), "no release"))
}

// liveRecord also restores what a release that took a jar back says of that jar.
func (r *rebuilding) liveRecord(info, active *Info) Record {
	record := Record{Live: &Live{Release: info.ID}}
	if took := info.TookBack; took != nil && took.SHA256 != "" {
		record.Live.InPlaceOf = info.Base
		record.Withdrawing = r.withdrawing(r.ledger.kept[info.Base], active, took.SHA256)
	}
	return record
}

// withdrawing marks the files of a release that the active one lacks: all, or the one with that digest.
func (r *rebuilding) withdrawing(left, active *Info, only string) *Withdrawing {
	if left == nil {
		return nil
	}
	// Nothing can be said of a manifest that is damaged.
	files, _ := r.app.Manifest(*left)
	staying, _ := r.app.Manifest(*active)
	withdrawing := &Withdrawing{Release: left.ID}
	for _, change := range Diff(files, staying) {
		if gone := change.From; staying != nil && gone != nil && (only == "" || only == gone.SHA256) {
			withdrawing.Digests = append(withdrawing.Digests, Opener(r.app.Open).Keys(*gone)...)
		}
	}
	return withdrawing
}

// wayTo lists the restored releases that a restored one followed, the oldest first: those that it was
// made from, or where its manifest does not say, those that are older.
func (r *rebuilding) wayTo(active Info) (way []string) {
	follower := active
	for _, info := range slices.Backward(r.restored) {
		base := cmp.Or(follower.Base, follower.JudgedAgainst)
		if info.ID == base || (base == "" && info.Created.Before(follower.Created)) {
			way = append(way, info.ID)
			follower = info
		}
	}
	slices.Reverse(way)
	return way
}

// endPending keeps recovery from undoing an operation whose ending may only have been lost.
func (r *rebuilding) endPending() {
	pending := r.ledger.pending
	if pending == nil {
		return
	}
	operation := *pending.Operation
	operation.Outcome, operation.Active, operation.Finished = OutcomeInterrupted, r.ledger.active(), time.Now().UTC()
	operation.Error = fault.New(codes.Interrupted, "the journal has no ending of this %s", operation.Action).WithHint("`oodrel status` shows what runs")
	r.add(Record{Operation: &operation, Request: pending.Request})
}
