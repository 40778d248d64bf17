// Package workspaces keeps what is known of each workspace outside it, where no build reaches: its app and its exceptions.
package workspaces

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/builds/guardrail"
	"oodrel/internal/digest"
	"oodrel/internal/disk"
)

// Record is STATE/workspaces/HASH.json. The zero value stands for a directory that is not bound.
type Record struct {
	Path       string          `json:"path"`
	App        string          `json:"app,omitempty"`
	ForkOf     string          `json:"fork_of,omitempty"`
	Exceptions []api.Exception `json:"exceptions,omitempty"`
	// Filling lasts from its creation to the end of its first push, which brings the platform's sources too.
	Filling bool `json:"filling,omitempty"`
}

// Records is the directory that holds them.
type Records string

// In returns those of a state directory.
func In(stateDir string) Records { return Records(filepath.Join(stateDir, "workspaces")) }

func (r Records) stem(workspace string) string {
	return filepath.Join(string(r), digest.Bytes([]byte(workspace))[:24])
}

func readRecord(file string) (record Record, err error) {
	data, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return record, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &record)
	}
	if err != nil {
		return record, fmt.Errorf("the workspace record %s cannot be read, so its guardrails are not known: %w", file, err)
	}
	record.Exceptions = slices.DeleteFunc(record.Exceptions, func(e api.Exception) bool { return !e.Until.After(time.Now()) })
	return record, nil
}

// Nearest returns the record of a directory, or else of the nearest one above it.
func (r Records) Nearest(dir string) (record Record, err error) {
	for ; record.Path == "" && err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		record, err = readRecord(r.stem(dir) + ".json")
	}
	return record, err
}

// All lists the records.
func (r Records) All() (all []Record, err error) {
	entries, err := os.ReadDir(string(r))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".json") && err == nil {
			var record Record
			record, err = readRecord(filepath.Join(string(r), entry.Name()))
			if record.Path != "" {
				all = append(all, record)
			}
		}
	}
	return all, err
}

// Update changes one record, with all of them locked. A record that is left without a path is removed.
func (r Records) Update(workspace string, change func(*Record) error) (record Record, err error) {
	if err := disk.EnsureDir(disk.Host(), string(r), 0o700); err != nil {
		return record, err
	}
	lock := flock.New(filepath.Join(string(r), "lock"))
	if err := lock.Lock(); err != nil {
		return record, err
	}
	defer lock.Close()
	file := r.stem(workspace) + ".json"
	record, err = readRecord(file)
	if err == nil {
		err = change(&record)
	}
	if err != nil {
		return record, err
	}
	if record.Path == "" {
		return record, errors.Join(disk.Discard(disk.Host(), file), os.RemoveAll(r.stem(workspace)), disk.SyncAll(disk.Host(), string(r)))
	}
	data, err := json.Marshal(record)
	if err != nil {
		return record, err
	}
	return record, errors.Join(disk.ReplaceDurably(disk.Host(), file, data, 0o600), disk.SyncAll(disk.Host(), filepath.Dir(string(r))))
}

// Judge returns what the rules refuse and no exception lets through. A token cannot make one for itself.
func (r Record) Judge(rules []config.Guardrail, changes []guardrail.Change, token string) (refused []guardrail.Refusal, excepted bool) {
	all := guardrail.Judge(rules, changes)
	for _, refusal := range all {
		lifts := func(e api.Exception) bool {
			return e.Actor != token && (e.Path == refusal.Path || guardrail.MatchPath(e.Path, refusal.Path))
		}
		if !slices.ContainsFunc(r.Exceptions, lifts) {
			refused = append(refused, refusal)
		}
	}
	return refused, len(refused) < len(all)
}
