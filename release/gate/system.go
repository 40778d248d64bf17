package gate

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"oodrel/internal/digest"
	"oodrel/internal/lazy"
	"oodrel/internal/text"
	"oodrel/loader/classfile"
	"oodrel/loader/jimage"
)

// JDK is the Java that runs the application.
type JDK struct {
	// Home is "" if only the release is known.
	Home string
	// Release is a number such as 17.
	Release int
}

var javaVersion = lazy.Regexp(`(?m)^JAVA_VERSION="(?:1\.)?(\d{1,3})`)

// ReadJDK describes the JDK in a directory.
func ReadJDK(home string) (JDK, error) {
	if filepath.Base(home) == "jre" { // Java 8 keeps its runtime one level down
		home = filepath.Dir(home)
	}
	var about string
	file, _, err := digest.OpenRegular(filepath.Join(home, "release")) // its owner could have put a pipe there
	if err == nil {
		defer file.Close()
		about, err = text.Read(file)
	}
	match := javaVersion().FindStringSubmatch(about)
	if match == nil {
		return JDK{}, errors.Join(fmt.Errorf("%s is not the home of a JDK", home), err)
	}
	release, err := strconv.Atoi(match[1])
	return JDK{home, release}, err
}

// JDKOf describes the JDK that a java program belongs to.
func JDKOf(program string) (JDK, error) {
	real, err := filepath.EvalSymlinks(program)
	if err != nil {
		return JDK{}, err
	}
	return ReadJDK(filepath.Dir(filepath.Dir(real)))
}

// system is the JDK's own classes. Nothing is opened until one is asked for.
type system struct {
	find  func() (JDK, error)
	files *library

	opened bool
	JDK
	err     error
	image   *jimage.Image
	modules *jar
	// jars stand in for the image before Java 9.
	jars *classPath
}

func (s *system) open() {
	if s.opened {
		return
	}
	s.opened, s.modules = true, s.files.add(&jar{path: "the JDK", foreign: true, index: &index{}})
	s.JDK, s.err = s.find()
	switch {
	case s.err != nil:
	case s.Home == "":
		s.err = fmt.Errorf("no JDK %d is at hand", s.Release)
	case s.Release < 9:
		s.err = s.openJars()
	default:
		var info fs.FileInfo
		s.modules.file, info, s.err = digest.OpenRegular(filepath.Join(s.Home, "lib", "modules"))
		if s.err == nil {
			s.modules.key = fmt.Sprint(s.Home, info.Size(), info.ModTime()) // a JDK is upgraded in place
			s.image, s.err = jimage.Open(s.modules.file)
		}
	}
}

func (s *system) openJars() error {
	s.jars = &classPath{files: s.files, system: s, packages: map[string][]*jar{}}
	for _, pattern := range []string{"jre/lib/*.jar", "jre/lib/ext/*.jar", "lib/*.jar", "lib/ext/*.jar"} {
		names, _ := fs.Glob(os.DirFS(s.Home), pattern) // the patterns are well formed
		for _, name := range names {
			path := filepath.Join(s.Home, name)
			if info, err := os.Stat(path); err == nil && !strings.HasSuffix(name, "/tools.jar") {
				j := &jar{path: path, key: fmt.Sprint(path, info.Size(), info.ModTime()), foreign: true, open: func() (*os.File, error) { return os.Open(path) }}
				s.jars.jars = append(s.jars.jars, s.files.add(j))
			}
		}
	}
	s.files.index(s.jars.jars)
	for _, j := range s.jars.jars {
		for name := range j.packages {
			s.jars.packages[name] = append(s.jars.packages[name], j)
		}
	}
	if s.jars.packages["java/lang"] == nil {
		return fmt.Errorf("%s has no rt.jar", s.Home)
	}
	return nil
}

func (s *system) known() bool {
	s.open()
	return s.err == nil
}

// java is 0 if it is not known.
func (s *system) java() int {
	s.open()
	return s.Release
}

func (s *system) hasPackage(name string) bool {
	return s.known() && ((s.image != nil && s.image.HasPackage(name)) || (s.jars != nil && s.jars.packages[name] != nil))
}

// class looks in the JDK. If that has claimed the name, a JVM looks nowhere else.
func (s *system) class(name string) (found *class, claimed bool) {
	in := classfile.PackageOf(name)
	switch {
	case !s.known() && name == object:
		return &class{Class: objectShape, jar: s.modules}, true
	case !s.hasPackage(in):
		return nil, strings.HasPrefix(name, "java/")
	case s.image == nil:
		for _, j := range s.jars.packages[in] {
			if found := s.jars.shape(j, name); found != nil {
				return found, true
			}
		}
		return nil, false
	case s.modules.shapes[name] != nil:
		return s.modules.shapes[name], true
	}
	cache, key := &s.files.cache.shapes, shapeKey{jar: s.modules.key, name: name}
	found = (&class{Class: cache.get(key), jar: s.modules})
	if found.Class != nil {
		s.files.remember(found)
		return found, true
	}
	data, err := s.image.Class(in, name[len(in)+1:])
	if data == nil && err == nil {
		return nil, true
	}
	if err == nil {
		found.Class, err = cache.parse(key, data)
	}
	if err != nil {
		s.err = fmt.Errorf("%s: %w", classfile.JavaName(name), err)
		return nil, true
	}
	s.files.remember(found)
	return found, true
}

func (s *system) doubts() []problem {
	if s.err == nil {
		return nil
	}
	skipped := "the Java level and uses of the JDK were"
	if s.Release != 0 {
		skipped = "uses of the JDK were"
	}
	return []problem{jdkUnknown.in(&jar{}, "", "%s not checked: %v", skipped, s.err)}
}

func couldBeJDKs(name string) bool {
	return slices.ContainsFunc([]string{"java/", "javax/", "jdk/", "sun/", "com/sun/", "org/w3c/", "org/xml/", "org/ietf/", "org/omg/", "netscape/"},
		func(prefix string) bool { return strings.HasPrefix(name, prefix) })
}

const object = "java/lang/Object"

// objectShape lets a missing method be decided with no JDK at hand. It is the same in every release.
var objectShape = &classfile.Class{Name: object, Access: classfile.Public, Methods: []classfile.Member{
	{Name: "<init>", Descriptor: "()V", Access: classfile.Public},
	{Name: "clone", Descriptor: "()Ljava/lang/Object;", Access: classfile.Protected},
	{Name: "finalize", Descriptor: "()V", Access: classfile.Protected},
	{Name: "equals", Descriptor: "(Ljava/lang/Object;)Z", Access: classfile.Public},
	{Name: "hashCode", Descriptor: "()I", Access: classfile.Public},
	{Name: "toString", Descriptor: "()Ljava/lang/String;", Access: classfile.Public},
	{Name: "getClass", Descriptor: "()Ljava/lang/Class;", Access: classfile.Public},
	{Name: "notify", Descriptor: "()V", Access: classfile.Public},
	{Name: "notifyAll", Descriptor: "()V", Access: classfile.Public},
	{Name: "wait", Descriptor: "()V", Access: classfile.Public},
	{Name: "wait", Descriptor: "(J)V", Access: classfile.Public},
	{Name: "wait", Descriptor: "(JI)V", Access: classfile.Public},
}}
