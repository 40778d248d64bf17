package client

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"oodrel/daemon/api"
	"oodrel/daemon/client/maven"
	"oodrel/daemon/client/unpack"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/tempdir"
)

// Locate returns the path of a jar. Maven coordinates that are no file's name are downloaded; anything else is a path already.
// A download lasts until Close or tempdir.RemoveAll.
func (f *Files) Locate(jar string) (path string, err error) {
	if !maven.IsCoordinates(jar) || exists(jar) {
		return jar, nil
	}
	coordinates, err := maven.Parse(jar)
	if err != nil {
		return "", err
	}
	var found maven.Jar
	dir, err := tempdir.Fill(func(ctx context.Context, dir string) (err error) {
		found, err = maven.Resolve(ctx, coordinates, f.MavenSettings, dir)
		return err
	})
	if err != nil {
		return "", err
	}
	f.temporary = append(f.temporary, dir)
	f.resolved = append(f.resolved, fault.Finding{
		Code: codes.Resolved, Severity: fault.SeverityInfo, Path: filepath.Base(found.Path),
		Message: fmt.Sprintf("%s is %s from the repository %s, and matches its checksum", coordinates, found.Published, found.Repository),
	})
	return found.Path, nil
}

// AddTree opens a tree: a directory, or an archive of one.
func (f *Files) AddTree(role api.Role, tree string) error {
	info, err := os.Stat(tree)
	switch {
	case err != nil || info.IsDir():
		return f.addTreeDir(role, tree)
	case unpack.IsArchive(tree):
		return f.addArchive(role, tree)
	case strings.HasSuffix(tree, ".jar"):
		return fault.New(codes.BadFile, "%s is a jar, not a tree", tree).WithHint("give it to --boot-jar")
	}
	return fault.New(codes.BadFile, "%s is not a directory", tree).WithHint("a tree is a directory, or a .zip, .tar.gz or .tgz of one")
}

func (f *Files) addArchive(role api.Role, archive string) error {
	dir, err := tempdir.Fill(func(ctx context.Context, dir string) error { return unpack.Tree(ctx, archive, dir) })
	if err != nil {
		return err
	}
	f.temporary = append(f.temporary, dir)
	top, err := unpack.Top(dir)
	if err == nil {
		err = f.addTreeDir(role, filepath.Join(dir, top))
	}
	if err == nil {
		return nil
	}
	failure := fault.From(err)
	failure.Message = archive + ": " + strings.NewReplacer(dir+string(filepath.Separator), "", dir, "it").Replace(failure.Message)
	return failure
}
