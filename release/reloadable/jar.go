package reloadable

import (
	"errors"
	"fmt"
	"os"
	"path"
	"strings"

	"oodrel/internal/lazy"
	"oodrel/loader"
	"oodrel/loader/classfile"
	"oodrel/release"
)

const (
	maxClass   = 16 << 20
	services   = "META-INF/services/"
	appClasses = "BOOT-INF/classes/"
)

// jar is one entry of the class path: a file, a jar inside app.jar, or the application's own classes.
type jar struct {
	name    string
	archive *loader.Archive
	// classes are named with slashes, and without .class. A multi-release jar may have several of one name.
	classes   map[string][]loader.Member
	resources map[string]loader.Member
	// isApplication marks BOOT-INF/classes, and isNested a jar beside that.
	isApplication, isNested bool
}

// shelf holds jars open until it is closed.
type shelf struct {
	open  release.Opener
	files []*os.File
}

func (s *shelf) close() {
	for _, file := range s.files {
		file.Close()
	}
}

// read returns nothing for a file that is no archive. A JVM skips a corrupt one, and the gate reports it.
func (s *shelf) read(file release.File) ([]*jar, error) {
	if !loader.IsArchive(file.Path) {
		return nil, nil
	}
	opened, err := s.open(file)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", file.Path, err)
	}
	s.files = append(s.files, opened)
	archive, err := loader.OpenArchive(opened, file.Size)
	if err != nil {
		return nil, nil //nolint:nilerr // see above
	}
	if file.Path == release.AppJar {
		return readApplication(archive)
	}
	one, err := list(file.Name(), archive, "")
	return []*jar{one}, err
}

func readApplication(archive *loader.Archive) ([]*jar, error) {
	own, err := list(release.AppJar, archive, appClasses)
	own.isApplication = true
	jars := []*jar{own}
	walkErr := archive.Each(func(name []byte, member loader.Member) {
		if !strings.HasPrefix(string(name), "BOOT-INF/lib/") || !loader.IsArchive(string(name)) {
			return
		}
		nested, openErr := archive.Nested(member)
		if openErr == nil {
			var one *jar
			one, openErr = list(path.Base(string(name)), nested, "")
			one.isNested = true
			jars = append(jars, one)
		}
		err = errors.Join(err, openErr)
	})
	return jars, errors.Join(err, walkErr)
}

var versioned = lazy.Regexp(`^META-INF/versions/\d+/`)

func list(name string, archive *loader.Archive, root string) (*jar, error) {
	j := &jar{name: name, archive: archive, classes: map[string][]loader.Member{}, resources: map[string]loader.Member{}}
	err := archive.Each(func(raw []byte, member loader.Member) {
		entry, inside := strings.CutPrefix(string(raw), root)
		class, isClass := strings.CutSuffix(entry, ".class")
		if strings.HasPrefix(class, "META-INF/") {
			class = versioned().ReplaceAllString(class, "")
		}
		switch {
		case !inside || strings.HasSuffix(entry, "/") || class == "module-info":
		case isClass:
			j.classes[class] = append(j.classes[class], member)
		default:
			j.resources[entry] = member
		}
	})
	return j, err
}

// eachClass passes over a class that cannot be read, since no JVM could load it either.
func (j *jar) eachClass(visit func(name string, data []byte)) {
	for name, members := range j.classes {
		for _, member := range members {
			if data, err := j.archive.Read(member, maxClass); err == nil {
				visit(name, data)
			}
		}
	}
}

// describeUse says what a class of the jar does, and by which call.
func (j *jar) describeUse(class, effect string, use classfile.Use) string {
	return fmt.Sprintf("%.200s, in %s, %s (%s.%s)", dotted(class), j.name, effect, dotted(use.Class), use.Name)
}

// packageOf returns a class's package as Java writes it.
func packageOf(class string) string { return dotted(classfile.PackageOf(class)) }

func dotted(name string) string { return strings.ReplaceAll(name, "/", ".") }
