package jvm

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"oodrel/daemon/internal/jvm/keeper"
	"oodrel/internal/disk"
)

const (
	sharingName = "sharing"
	// maxArchive is more than a JVM can write, and bounds what its user can have copied.
	maxArchive = 2 << 30
)

// A slot is the directory KEY-RANDOM, in which one JVM's dump becomes an archive:
//
//	out/          the only place where the JVM's user may write
//	served        says that the JVM was healthy
//	CHECKSUM.jsa  the archive
type slot string

func (s slot) out() string        { return string(s) + "/out" }
func (s slot) dump() string       { return s.out() + "/dump.jsa" }
func (s slot) served() string     { return string(s) + "/served" }
func (s slot) is(key string) bool { return strings.HasPrefix(filepath.Base(string(s)), key+"-") }

// remove follows no link.
func (s slot) remove() error { return os.RemoveAll(string(s)) }

func newSlot(dir, key string, user *keeper.User) (slot, error) {
	fsys, s := disk.Host(), slot(dir+"/"+key+"-"+rand.Text()[:8])
	err := cmp.Or(disk.EnsureDir(fsys, dir, 0o711), fsys.Mkdir(string(s), 0o710), fsys.Mkdir(s.out(), 0o700))
	if err == nil && user != nil {
		err = errors.Join(fsys.Chown(string(s), -1, user.GID), fsys.Chown(s.out(), user.UID, user.GID))
	}
	return s, err
}

func (s slot) markServed() error {
	if err := disk.Write(disk.Host(), s.served(), nil, 0o600); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

func (s slot) hasDump() bool {
	_, unserved := os.Lstat(s.served())
	_, missing := os.Lstat(s.dump())
	return unserved == nil && missing == nil
}

func (s slot) archive() string {
	entries, _ := os.ReadDir(string(s)) // one that cannot be read has none
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".jsa" {
			return string(s) + "/" + entry.Name()
		}
	}
	return ""
}

// seal copies the dump out of its user's reach, and names it as an archive once it has passed the trial.
func (s slot) seal(try func(copied string) error) (string, error) {
	fsys, copied := disk.Host(), string(s)+"/copy"
	if err := cmp.Or(disk.Discard(fsys, copied), s.copyDump(copied)); err != nil {
		return "", err
	}
	name, err := archiveName(copied)
	err = cmp.Or(err, try(copied), fsys.Sync(copied))
	if err == nil {
		err = fsys.Rename(copied, string(s)+"/"+name)
	}
	if err != nil {
		return "", err
	}
	return string(s) + "/" + name, nil
}

func (s slot) copyDump(to string) error {
	dump, err := os.OpenFile(s.dump(), os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer dump.Close()
	info, err := dump.Stat()
	if err != nil {
		return err
	}
	// A hard link could name a file that its maker may not read.
	if stat, ok := info.Sys().(*syscall.Stat_t); !ok || stat.Nlink != 1 || !info.Mode().IsRegular() || info.Size() > maxArchive || !s.owns(info) {
		return fmt.Errorf("%s is not a file that the JVM wrote", s.dump())
	}
	return disk.Fill(disk.Host(), to, 0o444, func(file disk.File) error {
		_, err := io.CopyN(file, dump, info.Size())
		return err
	})
}

func (s slot) owns(file fs.FileInfo) bool {
	out, err := os.Lstat(s.out())
	if err != nil {
		return false
	}
	user, _ := disk.Owner(out)
	owner, _ := disk.Owner(file)
	return owner == user
}

// archiveName takes a CRC, since it guards only against accidents and every start pays for it.
func archiveName(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := crc32.NewIEEE()
	_, err = io.Copy(sum, file)
	return fmt.Sprintf("%08x.jsa", sum.Sum32()), err
}

// keepIfIntact removes a damaged archive, on which a JVM would crash.
func keepIfIntact(archive, log string) bool {
	name, err := archiveName(archive)
	if err == nil && name == filepath.Base(archive) {
		return true
	}
	err = errors.Join(cmp.Or(err, fmt.Errorf("%s is damaged", archive)), disk.Discard(disk.Host(), archive))
	noteSharing(log, "the archive is dropped: %v", err)
	return false
}

func (k *Kept) sharingDir() string { return filepath.Join(filepath.Dir(k.keeper.Dir), sharingName) }

func (k *Kept) slots() (slots []slot, err error) {
	entries, err := os.ReadDir(k.sharingDir())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		slots = append(slots, slot(k.sharingDir()+"/"+entry.Name()))
	}
	return slots, err
}

// idleSlots are those that no JVM runs from, or would be restarted from.
func (k *Kept) idleSlots() ([]slot, error) {
	slots, err := k.slots()
	if len(slots) == 0 || err != nil {
		return nil, err
	}
	record, err := keeper.ReadRecord(k.keeper.Dir)
	if err != nil {
		return nil, err
	}
	var args []string
	if record != nil && record.Phase != keeper.Exited {
		jvms := []keeper.Kept{record.Kept}
		if record.Beside != nil && record.Beside.JVM.Alive() {
			jvms = append(jvms, record.Beside.Kept)
		}
		for _, jvm := range jvms {
			args = slices.Concat(args, jvm.Spec.Argv, cmp.Or(jvm.Next, &keeper.Spec{}).Argv)
		}
	}
	named := strings.Join(args, " ")
	return slices.DeleteFunc(slots, func(s slot) bool { return strings.Contains(named, string(s)+"/") }), nil
}

// sweepSlots leaves that many of those that hold something, the last used first.
func sweepSlots(idle []slot, keep int) (err error) {
	used := map[slot]int64{}
	for _, s := range idle {
		if info, err := os.Lstat(string(s)); err == nil {
			used[s] = info.ModTime().UnixNano()
		}
	}
	for _, s := range slices.SortedFunc(slices.Values(idle), func(a, b slot) int { return cmp.Compare(used[b], used[a]) }) {
		if keep > 0 && (s.archive() != "" || s.hasDump()) {
			keep--
		} else {
			err = errors.Join(err, s.remove())
		}
	}
	return err
}
