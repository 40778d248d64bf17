package release

// discards is what intact records have given up. Nothing else is ever deleted.
type discards struct {
	// discardedTrees were pruned, rebuilt or abandoned.
	discardedTrees map[string]bool
	// unfinished holds the releases that were announced and never recorded.
	unfinished map[string]bool
	// unused holds the objects that may go unless a manifest names them.
	unused map[[16]byte]bool
	// storing is the last announcement.
	storing Storing
}

func newDiscards() discards {
	return discards{discardedTrees: map[string]bool{}, unfinished: map[string]bool{}, unused: map[[16]byte]bool{}}
}

// applyDiscards comes before the record changes the releases.
func (l *ledger) applyDiscards(record Record) {
	if storing := record.Storing; storing != nil {
		l.storing = *storing
		l.discardedTrees[storing.Tree] = true
		l.unfinished[releaseOf(storing.Tree)] = true
		l.markUnused(storing.Objects)
	}
	if record.Prepared != nil {
		l.keepTree(record.Prepared.Tree)
	}
	if rebuilt := record.Rebuilt; rebuilt != nil && l.kept[rebuilt.Release] != nil {
		l.discardedTrees[l.kept[rebuilt.Release].Tree] = true
		l.keepTree(rebuilt.Name)
	}
	for _, id := range record.Pruned {
		if info := l.kept[id]; info != nil {
			l.discardedTrees[info.Tree] = true
		}
	}
	l.markUnused(record.Unused)
}

func (d *discards) keepTree(tree string) {
	delete(d.discardedTrees, tree)
	delete(d.unfinished, releaseOf(tree))
	if d.storing.Tree == tree {
		for _, sum := range d.storing.Objects {
			delete(d.unused, lookupKey("", sum))
		}
	}
}

func (d *discards) markUnused(sums []string) {
	for _, sum := range sums {
		d.unused[lookupKey("", sum)] = true
	}
}

// discardsManifest reports whether the manifest of that release may go.
func (l *ledger) discardsManifest(id string) bool {
	return l.kept[id] == nil && (l.releases[id] != nil || l.unfinished[id])
}
