package workspaces

import (
	"encoding/json"
	"os"
	"path/filepath"

	"oodrel/internal/digest"
	"oodrel/internal/disk"
	"oodrel/sandbox/files"
)

// baseline is a file as it was before a run of changes. Each is judged against that, so whoever
// has added a method may still mend it or take it out again, until it is released.
type baseline struct {
	files.Content
	// Jar is the digest of the module's released jar, and Last that of the file after the last change.
	Jar, Last string
}

func (r Records) baselinePath(workspace, name string) string {
	return filepath.Join(r.stem(workspace), digest.Bytes([]byte(name))[:32])
}

// Baseline is the file as it is now, if anything else has changed it or its module has been released since.
// The same holds if the record is lost, which only refuses more.
func (r Records) Baseline(workspace, name, jar string, now files.Content) files.Content {
	var kept baseline
	data, err := os.ReadFile(r.baselinePath(workspace, name))
	if err != nil || json.Unmarshal(data, &kept) != nil || kept.Jar != jar || kept.Last != now.SHA256 {
		return now
	}
	return kept.Content
}

// KeepBaseline is called before the file changes to the digest next.
func (r Records) KeepBaseline(workspace, name, jar string, content files.Content, next string) error {
	if content.SHA256 == next {
		return disk.Discard(disk.Host(), r.baselinePath(workspace, name))
	}
	data, err := json.Marshal(baseline{content, jar, next})
	if err == nil {
		err = disk.EnsureDirs(disk.Host(), r.stem(workspace), 0o700)
	}
	if err != nil {
		return err
	}
	return disk.Replace(disk.Host(), r.baselinePath(workspace, name), data, 0o600)
}
