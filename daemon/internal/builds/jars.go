package builds

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/releases/upload"
	"oodrel/internal/codes"
	"oodrel/internal/digest"
	"oodrel/internal/disk"
	"oodrel/internal/fault"
	"oodrel/release"
	"oodrel/sandbox/files"
	"oodrel/sandbox/toolchain"
)

const maxJars = 1000

// Package builds a workspace's jars.
func (s *Service) Package(caller auth.Caller, in api.BuildInput) (api.Job, error) {
	return s.submit(request{caller: caller, action: release.ActionPackage, BuildInput: in, work: func(j *job) (string, error) {
		defer j.dropCopies()
		made, err := j.build()
		if err == nil {
			err = j.checkBuilt(made)
		}
		return fmt.Sprintf("it builds (jars: %d)", len(made.jars)), err
	}})
}

func (j *job) build() (built, error) { return j.buildGoal(toolchain.Package, false) }

// buildGoal returns jars that the job has copies of, so that what it reports is what it passes on.
func (j *job) buildGoal(goal toolchain.Goal, keepTexts bool) (made built, err error) {
	source := &release.Source{Workspace: j.workspace.Path, Args: j.args, Toolchain: j.host.describe(j.project.Build), Job: j.record.ID}
	if source.Digest, made.sources, err = j.listSources(j.ctx, j.workspace, keepTexts); err != nil {
		return made, err
	}
	j.update(func(job *api.Job) { job.Source = source })
	began := time.Now().Add(-20 * time.Millisecond) // a file's times come from a coarser clock
	if err := j.runGoal(goal); err != nil {
		return made, err
	}
	made.jars, err = j.collectAll(began)
	return made, err
}

func (j *job) collectAll(began time.Time) ([]release.File, error) {
	j.Step("collect the jars")
	names, err := j.findJars(began)
	if err != nil {
		return nil, err
	}
	jars, room := make([]release.File, len(names)), int64(j.config.Limits.Upload)
	for i, name := range names {
		if jars[i], err = j.collect(name, room); err != nil {
			return nil, err
		}
		room -= jars[i].Size
	}
	j.update(func(job *api.Job) { job.Jars = jars })
	return jars, nil
}

// findJars takes what the project declares, or else what this build has written.
func (j *job) findJars(began time.Time) (names []string, err error) {
	patterns := j.project.Jars
	if patterns == nil {
		patterns = []string{"**/target/*.jar", "**/build/libs/*.jar"}
	}
	err = files.Walk(j.ctx, j.workspace.Root, ".", func(name string, entry fs.DirEntry) error {
		if entry.IsDir() && (files.IsForeign(name) || (j.project.Jars == nil && (path.Base(path.Dir(name)) == "target" || name == "buildSrc"))) {
			return fs.SkipDir
		}
		if entry.IsDir() || len(names) > maxJars || !slices.ContainsFunc(patterns, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, name) }) {
			return nil
		}
		info, err := entry.Info()
		if err == nil && (j.project.Jars != nil || (!isByProduct(entry.Name()) && digest.StampOf(info).Changed >= began.UnixNano())) {
			names = append(names, name)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if len(names) == 0 || len(names) > maxJars {
		return nil, fault.New(codes.NoJars, "the build left %d new jars in %s, and it takes 1 to %d", len(names), strings.Join(patterns, " or "), maxJars).
			WithHint("name them with `jars: [PATTERN]` in %s", config.ProjectFile)
	}
	return names, nil
}

func isByProduct(name string) bool {
	return strings.HasPrefix(name, "original-") || slices.ContainsFunc([]string{"-sources.jar", "-javadoc.jar", "-tests.jar"},
		func(end string) bool { return strings.HasSuffix(name, end) })
}

func (j *job) copiesDir() string { return j.dir + "/jars" }

func (j *job) copyOf(jar release.File) string {
	return j.copiesDir() + "/" + digest.Bytes([]byte(jar.Path))[:8] + "-" + jar.Name()
}

func (j *job) dropCopies() { _ = os.RemoveAll(j.copiesDir()) } // else they go with the job's record

func (j *job) collect(name string, room int64) (release.File, error) {
	if err := cmp.Or(release.CheckJarName(path.Base(name)), disk.EnsureDir(disk.Host(), j.copiesDir(), 0o755)); err != nil {
		return release.File{}, err
	}
	var file *os.File
	info, err := j.workspace.Root.Lstat(name)
	if err == nil && info.Mode().Type() == fs.ModeSymlink {
		err = errors.New("it is a link")
	} else if err == nil {
		file, info, err = openRegular(j.workspace.Root, name)
	}
	if err != nil {
		return release.File{}, fault.New(codes.BadJar, "%s is not taken: %w", name, err).WithHint("a build must leave its jars as plain files")
	}
	defer file.Close()
	if info.Size() > room {
		return release.File{}, upload.TooLarge(j.config.Limits.Upload)
	}
	if err := j.checkRoom(info.Size()); err != nil {
		return release.File{}, err
	}
	kept := j.copyOf(release.File{Path: name})
	err = disk.Fill(disk.Host(), kept, 0o444, func(to disk.File) error {
		_, err := io.CopyN(to, file, info.Size())
		return err
	})
	if err != nil {
		return release.File{}, err
	}
	jar, err := release.Examine(kept, name)
	if err != nil {
		return jar, err
	}
	return jar, checkNoBackup(kept, name)
}
