package workspaces

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"oodrel/internal/digest"
	"oodrel/internal/disk"
)

// Write is one change of a file from one digest to another. A file that does not exist has "".
type Write struct{ From, To, Actor string }

const writersDir, maxWrites = "writers", 200

func (r Records) writesPath(workspace, name string) string {
	return filepath.Join(r.stem(workspace), writersDir, digest.Bytes([]byte(name))[:32])
}

// writes takes a record that is lost for none, so that the change counts as made elsewhere.
func (r Records) writes(workspace, name string) (writes []Write) {
	data, err := os.ReadFile(r.writesPath(workspace, name))
	if err != nil || json.Unmarshal(data, &writes) != nil {
		return nil
	}
	return writes
}

// NoteWrite is called before the file changes.
func (r Records) NoteWrite(workspace, name string, write Write) error {
	writes := slices.Compact(append(r.writes(workspace, name), write))
	data, err := json.Marshal(writes[max(0, len(writes)-maxWrites):])
	if err != nil {
		return err
	}
	if err := disk.EnsureDirs(disk.Host(), filepath.Dir(r.writesPath(workspace, name)), 0o700); err != nil {
		return err
	}
	return disk.Replace(disk.Host(), r.writesPath(workspace, name), data, 0o600)
}

// Writers names who has taken a file from one digest to another, and reports whether that accounts for all of the change.
func (r Records) Writers(workspace, name, from, to string) (actors []string, whole bool) {
	whole = true
	for _, write := range slices.Backward(r.writes(workspace, name)) {
		if to == from || write.To == from {
			break
		}
		whole = whole && write.To == to
		actors, to = append(actors, write.Actor), write.From
	}
	return actors, whole && to == from
}
