package keeper

import (
	"encoding/json"
	"os"
	"path/filepath"

	"oodrel/internal/disk"
)

// writeRecord also works on a full disk, or a JVM that died there could not be started again.
// A spare file holds the room for the next record, and the old record frees it again.
func writeRecord(path string, record *Record) error {
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	fsys, spare := disk.Host(), filepath.Join(filepath.Dir(path), "spare")
	err = disk.Replace(fsys, path, data, 0o600)
	if err != nil && os.Remove(spare) == nil {
		err = disk.Replace(fsys, path, data, 0o600)
	}
	// A record doubles with a second JVM. Whatever fails here only costs the room.
	if info, err := os.Stat(spare); err != nil || info.Size() < int64(len(data)) {
		_ = disk.Replace(fsys, spare, make([]byte, 2*len(data)+2048), 0o600)
	}
	return err
}
