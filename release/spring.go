package release

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"

	"oodrel/internal/disk"
)

// springDir has what Spring took from each kept release's jars, when a JVM last ran it. No record rests on it.
const springDir = "spring"

func (a *App) springPath(id string) string { return a.path(springDir, id+".json") }

// SaveSpring needs no lock, since a release that runs is not pruned. It does not sync, since each start writes it again.
func (a *App) SaveSpring(id string, account any) error {
	if !a.store.reserveIsFull() {
		return errors.New("the room that is left on the disk is for a rollback")
	}
	data, err := json.Marshal(account)
	if err != nil {
		return err
	}
	if err := disk.EnsureDir(a.store.fs, a.path(springDir), privateDir); err != nil {
		return err
	}
	return disk.Replace(a.store.fs, a.springPath(id), data, privateFile)
}

// LoadSpring leaves the account as it is if none was saved.
func (a *App) LoadSpring(id string, account any) error {
	data, err := os.ReadFile(a.springPath(id))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return json.Unmarshal(data, account)
}
