package builds

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"oodrel/daemon/config"
	"oodrel/daemon/internal/auth"
	"oodrel/internal/codes"
	"oodrel/internal/disk"
	"oodrel/internal/fault"
	"oodrel/sandbox"
)

const (
	// releaseCopies is how often a deploy or a rollback may write a release: as objects, as a tree, and as a jar in the home.
	releaseCopies = 3
	// roomStep keeps a small change of a release from replacing the workers.
	roomStep = 16 << 20
)

// releaseRoom is what a deploy or a rollback of the largest app may write.
func (s *Service) releaseRoom() int64 {
	var largest int64
	for name := range s.config.Apps {
		active, _ := s.releases.Active(auth.Caller{}, name) // without a release, keep_free has to do
		var size int64
		for _, file := range active.Files {
			size += file.Size
		}
		largest = max(largest, size)
	}
	return (releaseCopies*largest/roomStep + 1) * roomStep
}

// diskFor bounds a sandbox that writes to the workspace and its cache. It keeps room on those of their file systems that hold
// the state or an app's home.
func (s *Service) diskFor(workspace string, release int64) sandbox.Disk {
	limits := sandbox.Disk{Quota: int64(s.config.Sandbox.Limits.Disk), Counted: []string{workspace, s.cacheDir(workspace)}}
	written := []uint64{deviceOf(workspace), deviceOf(s.config.StateDir), deviceOf(s.cachesDir())}
	var homes []string
	for _, app := range s.config.Apps {
		homes = append(homes, app.Home)
	}
	slices.Sort(homes)
	for _, dir := range append([]string{s.config.StateDir}, homes...) {
		if device := deviceOf(dir); device != 0 && slices.Contains(written, device) {
			limits.Rooms = append(limits.Rooms, sandbox.Room{Dir: dir, Free: int64(s.config.Sandbox.KeepFree) + release, Reserve: release})
			written = slices.DeleteFunc(written, func(other uint64) bool { return other == device })
		}
	}
	return limits
}

// deviceOf is 0 for a directory that is not there.
func deviceOf(dir string) uint64 {
	info, err := os.Stat(dir)
	if err != nil {
		return 0
	}
	return info.Sys().(*syscall.Stat_t).Dev
}

// explainDisk gives a limit of the disk its cause and next step, and passes other errors on.
func explainDisk(err error, limits sandbox.Disk) error {
	passed, ok := errors.AsType[sandbox.DiskError](err)
	switch {
	case !ok:
		return err
	case passed.Limit == sandbox.LimitQuota:
		return fault.New(codes.DiskLimit, "%s, its cache and its temporary files take more than %s", limits.Counted[0], config.Size(limits.Quota)).
			WithHint("remove what builds have left there, or raise sandbox.limits.disk; `oodrel sandbox provision %s` then starts its cache afresh", limits.Counted[0])
	}
	room := limits.Rooms[0]
	for _, other := range limits.Rooms {
		if space, _ := disk.FreeSpace(other.Dir); int64(space.Bytes) < other.Free+other.Reserve {
			room = other
		}
	}
	return noRoom(room.Dir, room.Free+room.Reserve)
}

func noRoom(dir string, needed int64) error {
	return fault.New(codes.DiskFull, "the rest of the disk of %s is kept for releases: a build runs only while %s and some inodes are free",
		dir, config.Size(needed)).
		WithHint("remove what builds have left in their workspaces, run `oodrel prune`, or lower sandbox.keep_free")
}

// checkRoom refuses to put a build's product into the state, if that would take the releases' room.
func (j *job) checkRoom(size int64) error {
	space, err := disk.FreeSpace(filepath.Dir(j.dir))
	if needed := int64(j.KeepFree) + j.releaseRoom() + size; err == nil && int64(space.Bytes) < needed {
		return noRoom(j.config.StateDir, needed)
	}
	return err
}
