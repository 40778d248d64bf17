package release

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path"
	"slices"
	"strconv"
	"strings"

	"oodrel/internal/codes"
	"oodrel/internal/disk"
	"oodrel/internal/fault"
	"oodrel/loader"
)

// Adopted is how the installation was before oodrel took it over. The application goes on seeing it so.
type Adopted struct {
	// Umask and Dir are those of the JVM that ran. Dir is empty if that was the home.
	Umask *int   `json:"umask,omitempty"`
	Dir   string `json:"dir,omitempty"`
	// Entries holds the files and directories by their path in a tree.
	Entries map[string]Access `json:"entries"`
}

// Access is a file's mode and owner.
type Access struct {
	Mode  fs.FileMode `json:"mode"`
	UID   int         `json:"uid"`
	GID   int         `json:"gid"`
	IsDir bool        `json:"is_dir,omitempty"`
}

func accessOf(info fs.FileInfo) Access {
	uid, gid := disk.Owner(info)
	return Access{Mode: info.Mode().Perm(), UID: uid, GID: gid, IsDir: info.IsDir()}
}

func (a *App) adoptedPath() string { return a.path("adopted.json") }

// Adopted reads what was noted at the adoption. An app that was never adopted has the zero value.
func (a *App) Adopted() (adopted Adopted, err error) {
	data, err := os.ReadFile(a.adoptedPath())
	if errors.Is(err, fs.ErrNotExist) {
		return adopted, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &adopted)
	}
	if err != nil {
		return adopted, fault.New(codes.AdoptedDamaged, "the note of the adopted file modes and umask cannot be read: %w", err).
			WithHint("restore %s from a backup; if you delete it, new files get the usual modes", a.adoptedPath())
	}
	return adopted, nil
}

// NoteAdopted must precede the building of the adopted release.
func (s *Session) NoteAdopted(adopted Adopted) error {
	data, err := json.Marshal(adopted)
	if err != nil {
		return err
	}
	// The prelinked files have the modes of before.
	if err := s.store.removeAll(s.prelinkedPath()); err != nil {
		return err
	}
	if err := disk.ReplaceDurably(s.store.fs, s.adoptedPath(), data, privateFile); err != nil {
		return fmt.Errorf("noting the file modes: %w", err)
	}
	return nil
}

// ofFile gives a file the access that it was adopted with. A newer version of a jar takes the older one's,
// and any other new file the widest that a jar beside it had.
func (a Adopted) ofFile(treePath string) (Access, bool) {
	if access, known := a.Entries[treePath]; known || len(a.Entries) == 0 || IsShipped(treePath) {
		return access, known
	}
	if strings.HasPrefix(treePath, nestedDir) {
		return a.ofFile(AppJar)
	}
	artifact := loader.NameIdentity(path.Base(treePath)).Artifact
	for _, fits := range []func(string) bool{
		func(other string) bool { return loader.NameIdentity(path.Base(other)).Artifact == artifact },
		func(other string) bool { return path.Dir(other) == path.Dir(treePath) },
		func(string) bool { return true },
	} {
		widest := ""
		for other, access := range a.Entries {
			if best := a.Entries[widest].Mode; loader.IsArchive(other) && fits(other) && (access.Mode > best || (access.Mode == best && other < widest)) {
				widest = other
			}
		}
		if widest != "" {
			access := a.Entries[widest]
			access.Mode &= ejectedFile
			return access, true
		}
	}
	return Access{}, false
}

// ofDir gives a new directory its parent's access.
func (a Adopted) ofDir(treePath string) (Access, bool) {
	for _, dir := range slices.Backward(append(parentDirs(treePath), treePath)) {
		if access, known := a.Entries[dir]; known {
			return access, true
		}
	}
	return Access{}, false
}

// treeDirs includes the directories that held no file when they were adopted, since loader.path may name one.
func (a Adopted) treeDirs(manifest Manifest) []string {
	dirs := treeDirs(manifest)
	holdsFile := map[string]bool{}
	for entry, access := range a.Entries {
		for _, dir := range parentDirs(entry) {
			holdsFile[dir] = holdsFile[dir] || !access.IsDir
		}
	}
	for entry, access := range a.Entries {
		way := append(parentDirs(entry), entry)
		if access.IsDir && entry != closedHome && !holdsFile[entry] &&
			!slices.ContainsFunc(way, func(dir string) bool { _, isFile := manifest.at(dir); return isFile }) {
			dirs = append(dirs, way...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(dirs)))
}

// closedHome is the entry of a home that its owner alone could enter, and not the others of its group.
const closedHome = "."

// isClosed leaves out an account's own group, which has nobody else to keep out.
func isClosed(home Access) bool {
	owner, err := user.LookupId(strconv.Itoa(home.UID))
	group, groupErr := user.LookupGroupId(strconv.Itoa(home.GID))
	return home.Mode&0o011 == 0 && (err != nil || groupErr != nil || owner.Username != group.Name)
}

// unchanged leaves a file to oodrel's own user and group.
const unchanged = -1

// inTree is a file's access in a release: read-only, and for nobody who could not read it before.
// A tree's directories are open to all, so the file takes on what its own used to bar.
func (a Adopted) inTree(treePath string, appGroup *int) Access {
	access, known := a.ofFile(treePath)
	switch {
	case known || !IsShipped(treePath):
	case appGroup == nil: // it may be a secret, and nothing says who needs it
		return Access{Mode: objectFile, UID: unchanged, GID: unchanged}
	default:
		return Access{Mode: 0o440, UID: unchanged, GID: *appGroup}
	}
	var executable fs.FileMode
	if !loader.IsArchive(treePath) {
		executable = access.Mode & 0o111
	}
	usual := Access{Mode: treeFile | executable, UID: unchanged, GID: unchanged}
	for _, dir := range append(parentDirs(treePath), closedHome) {
		switch outer, noted := a.Entries[dir]; {
		case !noted || outer.Mode&0o001 != 0:
		case access.Mode&0o004 != 0:
			access = Access{Mode: outer.Mode&0o110<<2 | outer.Mode&executable&0o110, UID: outer.UID, GID: outer.GID}
		case access.UID == outer.UID && outer.Mode&0o010 == 0:
			access.Mode &= 0o700
		}
	}
	self := os.Geteuid()
	access.Mode &= treeFile | executable
	switch {
	case !known || access.Mode&0o004 != 0:
		return usual
	case self != 0 && access.UID != self: // only root could keep it readable for its owner
		return usual
	case self == 0 && access.Mode&0o040 != 0 && appGroup != nil && access.GID == *appGroup:
		access.UID = unchanged // so the application cannot change it
	}
	return access
}

// give sets the owner. Only root can give a file away, and another user keeps what it has.
func (a Access) give(fsys disk.FS, name string) error {
	if a.UID == unchanged && a.GID == unchanged {
		return nil
	}
	if os.Geteuid() == 0 {
		return fsys.Chown(name, a.UID, a.GID)
	}
	if err := fsys.Chown(name, unchanged, a.GID); !errors.Is(err, fs.ErrPermission) {
		return err
	}
	return nil
}

func (a Access) owns(file fs.FileInfo) bool {
	uid, gid := disk.Owner(file)
	return (a.UID == unchanged || a.UID == uid) && (a.GID == unchanged || a.GID == gid)
}
