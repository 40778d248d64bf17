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

	"oodrel/daemon/internal/builds/guardrail"
	"oodrel/daemon/internal/builds/instance"
	"oodrel/daemon/internal/builds/workspaces"
	"oodrel/internal/digest"
	"oodrel/internal/disk"
	"oodrel/release"
	"oodrel/sandbox/files"
	"oodrel/sandbox/toolchain"
)

// module is what the last whole build made of one Maven module. A compile's classes are packed with its jar's manifest.
type module struct {
	jar instance.Jar
	// chosen is set if the build's jar ships. Another module's does once its classes change.
	chosen bool
	// classes has the checksum of each file in target/classes, and plain is set if the jar has just those.
	classes map[string]uint32
	plain   bool
}

// wholeBuild is what a development instance remembers, so that a save needs only a compile.
type wholeBuild struct {
	// poms stands for the build's files. It is "" if every change takes a whole build.
	poms    string
	modules map[string]module // by the directory of its classes
	// others ship as they are.
	others []instance.Jar
}

var errNeedsBuild = errors.New("it takes a whole build")

func (j *job) stampOfPoms() (stamp string, err error) {
	if j.kind != toolchain.Maven || j.project.Build != nil || j.project.Sources != nil {
		return "", nil
	}
	stamps := workspaces.Listing{}
	_, err = digestSources(j.ctx, j.workspace.Root, func(_ string, info fs.FileInfo) (string, error) { return fmt.Sprint(digest.StampOf(info)), nil }, stamps)
	maps.DeleteFunc(stamps, func(name, _ string) bool { return !isBuildFile(name) })
	return fmt.Sprint(stamps), err
}

func isBuildFile(name string) bool {
	return path.Base(name) == "pom.xml" || name == ".oodrel.yaml" || strings.HasPrefix(name, ".mvn/")
}

// remember moves the jars into dir, since the job's copies go with it.
func (j *job) remember(poms string, chosen []placed, active release.Manifest, dir string) (wholeBuild, error) {
	build := wholeBuild{poms: poms, modules: map[string]module{}}
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o700)); err != nil {
		return build, err
	}
	for n, jar := range j.snapshot().Jars {
		next := module{jar: instance.Jar{Name: jar.Name(), Path: fmt.Sprint(dir, "/", n)}}
		if i := slices.IndexFunc(chosen, func(p placed) bool { return p.Path == jar.Path }); i >= 0 {
			next.chosen, next.jar.Layer = true, chosen[i].layer
		} else if old := guardrail.Counterpart(active, jar); old != nil && old.Layer() != release.Platform {
			next.jar.Layer = old.Layer()
		} else {
			continue
		}
		if err := os.Rename(j.copyOf(jar), next.jar.Path); err != nil {
			return build, err
		}
		classes := path.Join(path.Dir(jar.Path), "classes")
		if _, taken := build.modules[classes]; poms == "" || taken || path.Base(path.Dir(jar.Path)) != "target" {
			build.poms = ""
			if next.chosen {
				build.others = append(build.others, next.jar)
			}
			continue
		}
		var err error
		if next.classes, err = j.checksums(classes); err != nil {
			return build, err
		}
		next.plain = holdsJust(next.jar.Path, next.classes)
		build.modules[classes] = next
	}
	return build, nil
}

// built lists the jars that the whole build has chosen.
func (b wholeBuild) built() []instance.Jar {
	jars := slices.Clone(b.others)
	for _, m := range b.modules {
		if m.chosen {
			jars = append(jars, m.jar)
		}
	}
	return jars
}

// pack lists the jars as they are after a compile.
func (j *job) pack(build wholeBuild) (jars []instance.Jar, err error) {
	for _, dir := range slices.Sorted(maps.Keys(build.modules)) {
		m := build.modules[dir]
		now, err := j.checksums(dir)
		switch unchanged := maps.Equal(now, m.classes); {
		case err != nil:
			return nil, err
		case unchanged && m.chosen:
			jars = append(jars, m.jar)
		case unchanged:
		case !m.plain:
			return nil, errNeedsBuild
		default:
			packed := instance.Jar{Layer: m.jar.Layer, Name: m.jar.Name, Path: m.jar.Path + ".packed"}
			if err := j.writeJar(packed.Path, m.jar.Path, dir); err != nil {
				return nil, err
			}
			jars = append(jars, packed)
		}
	}
	return jars, nil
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
	if err := disk.Discard(disk.Host(), to); err != nil {
		return err
	}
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
