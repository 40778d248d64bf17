package selfcheck

import "sync"

// memory is what earlier checks saw of one JVM. It decides cases that one look cannot.
type memory struct {
	mu sync.Mutex
	// start is worked out once, so that a later step of the wall clock does not move it.
	start int64
	// generation is the one that held is about, in a JVM that reloads.
	generation int
	held       map[inode]sighting
	// others were held outside the class path at the last look, so no later edit has dropped them.
	others map[inode]bool
	// classes is the digest that the jar of the application's classes must have, after a flat start.
	classes string
}

// sighting is the first look at a class-path file that the JVM holds.
type sighting struct {
	sha256 string
	// pristine is set if the file had not been touched since the start, so that sha256 is what the
	// JVM began with.
	pristine bool
	// overwritten stays set, because putting the bytes back does not unload what was read meanwhile.
	overwritten bool
}

type memories struct {
	mu        sync.Mutex
	byProcess map[process]*memory
}

// of returns the memory of a process. Meeting a new one is the occasion to forget the dead.
func (m *memories) of(p process) *memory {
	m.mu.Lock()
	defer m.mu.Unlock()
	if known := m.byProcess[p]; known != nil {
		return known
	}
	living := map[process]*memory{p: {}}
	for other, known := range m.byProcess {
		if other.stillRuns() == nil {
			living[other] = known
		}
	}
	m.byProcess = living
	return living[p]
}
