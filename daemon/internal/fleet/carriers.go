package fleet

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"oodrel/internal/disk"
)

const keptCarriers = 5000

// carrier says which release of this host carries one jar of one rollout. It names none if the host needed no change.
type carrier struct {
	Rollout string `json:"rollout"`
	Jar     string `json:"jar"`
	Release string `json:"release,omitempty"`
}

// carriers is STATE/fleet/APP.json. Whether a release has gone live is the journal's to say.
type carriers struct {
	path string

	mu     sync.Mutex
	all    []carrier
	loaded bool
}

func carriersOf(stateDir, app string) *carriers {
	return &carriers{path: filepath.Join(stateDir, "fleet", app+".json")}
}

func (m *carriers) load() error {
	if m.loaded {
		return nil
	}
	data, err := os.ReadFile(m.path)
	if err == nil {
		err = json.Unmarshal(data, &m.all)
	}
	m.loaded = err == nil || errors.Is(err, fs.ErrNotExist)
	if !m.loaded {
		return fmt.Errorf("%s cannot be read, so it is not known what the fleet has brought: %w", m.path, err)
	}
	return nil
}

func (w wantedJar) is(k carrier) bool { return k.Rollout == w.from.ID && k.Jar == w.Key() }

func (m *carriers) get(w wantedJar) (release string, known bool, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.load(); err != nil {
		return "", false, err
	}
	if i := slices.IndexFunc(m.all, w.is); i >= 0 {
		return m.all[i].Release, true, nil
	}
	return "", false, nil
}

// areAllOf reports whether a release has brought these jars, and no other.
func (m *carriers) areAllOf(release string, wanted []wantedJar) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return !slices.ContainsFunc(m.all, func(k carrier) bool {
		return (k.Release == release) != slices.ContainsFunc(wanted, func(w wantedJar) bool { return w.is(k) })
	})
}

// bringsOnly reports whether a release has brought some of these jars, and no other.
func (m *carriers) bringsOnly(release string, wanted []wantedJar) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	own := slices.DeleteFunc(slices.Clone(m.all), func(k carrier) bool { return k.Release != release })
	return len(own) > 0 && !slices.ContainsFunc(own, func(k carrier) bool {
		return !slices.ContainsFunc(wanted, func(w wantedJar) bool { return w.is(k) })
	})
}

func (m *carriers) set(wanted []wantedJar, release func(wantedJar) string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.load(); err != nil {
		return err
	}
	next := slices.Clone(m.all)
	for _, w := range wanted {
		if k := (carrier{w.from.ID, w.Key(), release(w)}); !slices.Contains(next, k) {
			next = append(slices.DeleteFunc(next, w.is), k)
		}
	}
	next = next[max(0, len(next)-keptCarriers):]
	if slices.Equal(next, m.all) {
		return nil
	}
	data, _ := json.Marshal(next) // strings only
	err := disk.EnsureDir(disk.Host(), filepath.Dir(m.path), 0o700)
	if err == nil {
		err = disk.ReplaceDurably(disk.Host(), m.path, data, 0o600)
	}
	if err == nil && m.all == nil {
		err = disk.SyncAll(disk.Host(), filepath.Dir(filepath.Dir(m.path)))
	}
	if err == nil {
		m.all = next
	}
	return err
}
