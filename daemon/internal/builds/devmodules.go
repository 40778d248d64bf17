package builds

import (
	"archive/zip"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"oodrel/daemon/internal/builds/shipping"
	"oodrel/daemon/internal/builds/workspaces"
	"oodrel/internal/digest"
	"oodrel/internal/disk"
	"oodrel/release"
	"oodrel/sandbox/files"
	"oodrel/sandbox/toolchain"
)

// module is what the last whole build made of one Maven module. A compile's classes are packed with its jar's manifest.
type module struct {
	jar release.File
	// kept is where the instance has that jar, and dir is the module's target/classes.
	kept, dir string
	// classes has the checksum of each file in dir, and plain is set if the jar has just those.
	classes map[string]uint32
	plain   bool
}

// wholeBuild is what a development instance remembers, so that a save needs only a compile.
type wholeBuild struct {
	// poms stands for the build's files. It is "" if every change takes a whole build.
	poms    string
	modules []module
	choice  choice
}

var errNeedsBuild = errors.New("it takes a whole build")

// listForCompile reads only the sources that were saved since the last round. It returns nil if every change takes a whole build.
func (j *job) listForCompile(run *devInstance) (workspaces.Listing, error) {
	if j.kind != toolchain.Maven || j.project.Build != nil || j.project.Sources != nil {
		return nil, nil
	}
	sources, sums := workspaces.Listing{}, map[digest.Stamp]string{}
	describe := func(name string, info fs.FileInfo) (sum string, err error) {
		stamp := digest.StampOf(info)
		sum = run.sums[stamp]
		if sum == "" {
			sum, err = j.sumOf(name)
		}
		sums[stamp] = sum
		return sum, err
	}
	if _, err := digestSources(j.ctx, j.workspace.Root, describe, sources); err != nil {
		return nil, err
	}
	run.sums = sums
	return sources, nil
}

func (j *job) sumOf(source string) (string, error) {
	file, _, err := openRegular(j.workspace.Root, source)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return j.digests.SumFile(file)
}

func stampOfPoms(sources workspaces.Listing) string {
	if sources == nil {
		return ""
	}
	poms := maps.Clone(sources)
	maps.DeleteFunc(poms, func(name, _ string) bool { return !isBuildFile(name) })
	return fmt.Sprint(poms)
}

func isBuildFile(name string) bool {
	return path.Base(name) == "pom.xml" || name == ".oodrel.yaml" || strings.HasPrefix(name, ".mvn/")
}

// remember links the jars into dir, since the job's copies go with it. It takes those that stay out too, whose verdict a save may change.
func (j *job) remember(poms string, c choice, dir string) (build wholeBuild, err error) {
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o700)); err != nil {
		return build, err
	}
	for n, jar := range c.jars {
		if path.Base(path.Dir(jar.Path)) != "target" { // nothing tells where its classes are
			return wholeBuild{}, nil
		}
		next := module{jar: jar.File, kept: fmt.Sprint(dir, "/", n), dir: path.Join(path.Dir(jar.Path), "classes")}
		if err := os.Link(j.copyOf(jar.File), next.kept); err != nil {
			return build, err
		}
		if next.classes, err = j.checksums(next.dir); err != nil {
			return build, err
		}
		next.plain = holdsJust(next.kept, next.classes)
		build.modules = append(build.modules, next)
	}
	build.poms, build.choice = poms, c
	return build, nil
}

// compileAndPack leaves the job with copies of the jars, and judges them, as a whole build does.
func (j *job) compileAndPack(build wholeBuild, sources workspaces.Listing) (choice, error) {
	if _, err := j.compile(); err != nil {
		return choice{}, err
	}
	if err := os.MkdirAll(j.copiesDir(), 0o755); err != nil {
		return choice{}, err
	}
	made, partial := built{sources: sources}, map[string]bool{}
	for _, m := range build.modules {
		jar, err := j.pack(m)
		if err != nil {
			return choice{}, err
		}
		made.jars = append(made.jars, jar)
		partial[jar.Path] = !m.plain && jar.SHA256 != m.jar.SHA256
	}
	c, err := j.chooseAgain(build.choice, made)
	if err == nil && slices.ContainsFunc(c.tried(), func(jar shipping.Jar) bool { return partial[jar.Path] }) {
		return c, errNeedsBuild
	}
	return c, err
}

// pack takes the whole build's jar if the classes are as they were.
func (j *job) pack(m module) (release.File, error) {
	now, err := j.checksums(m.dir)
	if err != nil {
		return release.File{}, err
	}
	if maps.Equal(now, m.classes) {
		return m.jar, os.Link(m.kept, j.copyOf(m.jar))
	}
	if err := j.writeJar(j.copyOf(m.jar), m.kept, m.dir); err != nil {
		return release.File{}, err
	}
	return release.Examine(j.copyOf(m.jar), m.jar.Path)
}

// eachClass visits what lies below a directory of classes, within the limit of an upload. A directory has no content.
func (j *job) eachClass(dir string, visit func(name string, content io.Reader) error) error {
	room := int64(j.config.Limits.Upload)
	err := files.Walk(j.ctx, j.workspace.Root, dir, func(name string, entry fs.DirEntry) error {
		inside, below := strings.CutPrefix(name, dir+"/")
		switch {
		case !below:
			return nil
		case entry.IsDir():
			return visit(inside+"/", nil)
		}
		file, info, err := openRegular(j.workspace.Root, name)
		if err != nil {
			return err
		}
		defer file.Close()
		room -= info.Size()
		if room < 0 {
			return files.TooLarge("more classes than limits.upload")
		}
		return visit(inside, io.LimitReader(file, info.Size()))
	})
	if errors.Is(err, fs.ErrNotExist) { // a module without sources has none
		return nil
	}
	return err
}

func (j *job) checksums(dir string) (map[string]uint32, error) {
	sums := map[string]uint32{}
	return sums, j.eachClass(dir, func(name string, content io.Reader) error {
		if content == nil || isPackagingRecord(name) {
			return nil
		}
		sum := crc32.NewIEEE()
		_, err := io.Copy(sum, content)
		sums[name] = sum.Sum32()
		return err
	})
}

// isPackagingRecord reports what Maven's jar plugin adds to the classes.
func isPackagingRecord(name string) bool {
	return name == "META-INF/MANIFEST.MF" || strings.HasPrefix(name, "META-INF/maven/")
}

func holdsJust(jar string, classes map[string]uint32) bool {
	archive, err := zip.OpenReader(jar)
	if err != nil {
		return false
	}
	defer archive.Close()
	held := map[string]uint32{}
	for _, entry := range archive.File {
		if !strings.HasSuffix(entry.Name, "/") && !isPackagingRecord(entry.Name) {
			held[entry.Name] = entry.CRC32
		}
	}
	return maps.Equal(held, classes)
}

func (j *job) writeJar(to, built, classes string) error {
	earlier, err := zip.OpenReader(built)
	if err != nil {
		return err
	}
	defer earlier.Close()
	return disk.Fill(disk.Host(), to, 0o600, func(file disk.File) error {
		jar := zip.NewWriter(file)
		for _, entry := range earlier.File {
			if isPackagingRecord(entry.Name) {
				if err := jar.Copy(entry); err != nil {
					return err
				}
			}
		}
		err := j.eachClass(classes, func(name string, content io.Reader) error {
			if isPackagingRecord(name) {
				return nil
			}
			entry, err := jar.Create(name)
			if err == nil && content != nil {
				_, err = io.Copy(entry, content)
			}
			return err
		})
		return errors.Join(err, jar.Close())
	})
}
