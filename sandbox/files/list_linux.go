package files

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"oodrel/internal/codes"
	"oodrel/internal/digest"
	"oodrel/internal/fault"
)

const maxListed = 1000

var errEnough = errors.New("enough")

// digests spares a second push or pull the hashing of what has not changed.
var digests digest.Cache

// each visits what is selected and no directory, until it is told errEnough. A directory that skip names is left out.
func (s Selection) each(skip func(dir string) bool, visit func(string, fs.DirEntry) error) error {
	if len(s.Glob) > 500 || !doublestar.ValidatePattern(s.Glob) {
		return fault.New(codes.BadPattern, "%.200q is not a glob", s.Glob).WithHint("write it like biz/**/*.java or *.{yml,yaml}")
	}
	start, glob := path.Clean(s.Path), strings.TrimPrefix(s.Glob, "./")
	if err := checkNoLink(start); err != nil {
		return err
	}
	selected := func(name string, entry fs.DirEntry) error {
		matched := name
		if !strings.Contains(glob, "/") {
			matched = entry.Name()
		}
		switch {
		case entry.IsDir() && (skip(name) || entry.Name() == ".git" || entry.Name() == OwnDir || (!s.All && IsProduct(here{}, name))):
			return fs.SkipDir
		case entry.IsDir(), entry.Name() == ".git", glob != "" && !doublestar.MatchUnvalidated(glob, matched):
			return nil
		}
		return visit(name, entry)
	}
	info, err := os.Lstat(start)
	if err == nil && info.IsDir() {
		err = Walk(context.Background(), here{}, start, selected)
	} else if err == nil {
		err = selected(start, fs.FileInfoToDirEntry(info))
	}
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

func list(in List) (Listing, error) {
	out, room, after := Listing{Files: []Entry{}}, MaxAnswer, strings.Split(in.After, "/")
	passed := func(name string) bool { return slices.Compare(strings.Split(name, "/"), after) <= 0 }
	skip := func(dir string) bool { return passed(dir) && !strings.HasPrefix(in.After, dir+"/") }
	err := in.each(skip, func(name string, found fs.DirEntry) error {
		if passed(name) {
			return nil
		}
		room -= len(name)
		if room < 0 || len(out.Files) == maxListed {
			out.Cut = true
			return errEnough
		}
		entry, err := describe(name, found, in.Digests)
		if errors.Is(err, fs.ErrNotExist) { // a build has just removed it
			return nil
		}
		out.Files = append(out.Files, entry)
		return err
	})
	return out, err
}

func index() error {
	var names []byte
	err := Selection{}.each(func(string) bool { return false }, func(name string, entry fs.DirEntry) error {
		if entry.Type().IsRegular() || entry.Type() == fs.ModeSymlink {
			names = append(append(names, name...), 0)
		}
		return nil
	})
	if err == nil {
		err = stage(partialDir+"sources", Put{Data: names})
	}
	if err != nil {
		return err
	}
	return os.Rename(partialDir+"sources", OwnDir+"/sources")
}

func describe(name string, found fs.DirEntry, withDigest bool) (Entry, error) {
	info, err := found.Info()
	if err != nil || !info.Mode().IsRegular() || !utf8.ValidString(name) {
		return Entry{Path: name, Special: true}, err
	}
	entry := Entry{Path: name, Size: info.Size(), Exec: info.Mode()&0o100 != 0}
	if !withDigest {
		return entry, nil
	}
	file, err := open(name)
	if err != nil {
		return entry, err
	}
	defer file.Close()
	entry.SHA256, err = digests.SumFile(file)
	return entry, err
}
