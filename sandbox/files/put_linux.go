package files

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"syscall"

	"oodrel/internal/codes"
	"oodrel/internal/digest"
	"oodrel/internal/fault"
)

const partialDir = OwnDir + "/partial/"

// backupsOf names a file's earlier bytes, and the mark that it had none. At most one of them exists.
func backupsOf(name string) (bytes, absence string) {
	return BackupOf(name), OwnDir + "/absent/" + name + BackupSuffix
}

func loadBackup(name string) (Content, error) {
	bytes, absence := backupsOf(name)
	if _, err := os.Lstat(absence); err == nil {
		return Content{}, nil
	}
	content, err := load(bytes)
	if err == nil && !content.Exists() {
		err = fault.New(codes.NoBackup, "%s has no backup", name).WithHint("only a change by the file tools or by a push leaves one")
	}
	return content, err
}

// Conflict is the refusal of a change to a file that is not as the caller has last seen it.
func Conflict(name, has, expected string) *fault.Error {
	describe := func(sum string) string { return cmp.Or(digest.Short(sum), "absent") }
	return fault.New(codes.Conflict, "%s is %s, and not %s as expected", name, describe(has), describe(expected)).
		WithHint("somebody has changed it: read it again")
}

// put stages the new bytes and the backup first, so that a failure leaves the file as it was.
func put(in Put) (backup string, err error) {
	staged := partialDir + digest.Bytes([]byte(in.Path))
	if in.SHA256 != "" {
		if err := stage(staged, in); err != nil || in.More {
			return "", err
		}
		defer func() { _ = os.Remove(staged) }() // after a rename it is gone
		if got, err := load(staged); err != nil || got.SHA256 != in.SHA256 {
			return "", cmp.Or[error](err, fault.New(codes.BadUpload, "%s did not arrive with its digest", in.Path).WithHint("send it again; nothing was changed"))
		}
	}
	old, err := load(in.Path)
	if err != nil {
		return "", err
	}
	if old.SHA256 != in.Expect {
		return "", Conflict(in.Path, old.SHA256, in.Expect)
	}
	if backup, err = backUp(in.Path, old.Exists()); err != nil {
		return "", err
	}
	if in.SHA256 == "" {
		err = os.Remove(in.Path)
		for dir := path.Dir(in.Path); dir != "." && syscall.Rmdir(dir) == nil; { // as git does, so that a file can take its name
			dir = path.Dir(dir)
		}
		return backup, err
	}
	model := in.Path
	if !old.Exists() {
		model = staged
	}
	if err := cmp.Or(copyMode(model, staged, in.Executable), os.MkdirAll(path.Dir(in.Path), 0o777)); err != nil {
		return "", err
	}
	return backup, os.Rename(staged, in.Path)
}

func copyMode(from, to string, executable *bool) error {
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	mode := info.Mode().Perm()
	if executable != nil {
		mode &^= 0o111
		if *executable {
			mode |= mode & 0o444 >> 2
		}
	}
	return os.Chmod(to, mode)
}

func create(name string, flag int) (*os.File, error) {
	if err := checkNoLink(name); err != nil {
		return nil, err
	}
	if _, err := os.Lstat(OwnDir + "/.gitignore"); err != nil {
		if err := errors.Join(os.MkdirAll(OwnDir, 0o777), os.WriteFile(OwnDir+"/.gitignore", []byte("*\n"), 0o666)); err != nil {
			return nil, err
		}
	}
	if err := os.MkdirAll(path.Dir(name), 0o777); err != nil {
		return nil, err
	}
	if flag&os.O_EXCL != 0 {
		_ = os.Remove(name) // else the open says why not
	}
	return here{}.OpenFile(name, os.O_RDWR|os.O_CREATE|flag, 0o666)
}

func stage(staged string, in Put) error {
	if in.Restore {
		backup, _ := backupsOf(in.Path)
		return duplicate(backup, staged)
	}
	flag := os.O_EXCL
	if in.Offset > 0 {
		flag = 0
	}
	file, err := create(staged, flag)
	if err != nil {
		return err
	}
	defer file.Close()
	if end, err := file.Seek(0, io.SeekEnd); err != nil || end != in.Offset {
		return fault.New(codes.BadUpload, "the pieces of %s are out of order", in.Path).WithHint("send it again; nothing was changed")
	}
	_, err = file.Write(in.Data)
	return err
}

func duplicate(from, to string) error {
	file, err := create(to, os.O_EXCL)
	if err != nil {
		return err
	}
	return cmp.Or(copyMode(from, to, nil), send(from, file), file.Close())
}

func backUp(name string, exists bool) (string, error) {
	backup, other := backupsOf(name)
	var err error
	if exists {
		err = duplicate(name, backup)
	} else {
		var mark *os.File
		backup, other = other, backup
		mark, err = create(backup, os.O_EXCL)
		if err == nil {
			err = mark.Close()
		}
	}
	if err = cmp.Or(err, checkNoLink(other)); err != nil {
		return "", err
	}
	if err := os.Remove(other); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	return backup, nil
}
