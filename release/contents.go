package release

import (
	"fmt"
	"os"
	"strings"

	"oodrel/loader"
)

// Opener gives the bytes of a file, whether a release has it or a request brings it.
type Opener func(File) (*os.File, error)

// Contents is what tells two jars apart where their names do not.
type Contents struct {
	// StartClass is set in a jar that Spring Boot's build plugin has made executable.
	StartClass string
	// ClassPath is the manifest's, as it is written.
	ClassPath string
	// These leave out what unrelated jars have in common: META-INF, module-info and the launcher.
	classes, resources map[string]bool
}

// Contents reads a jar's directory and manifest.
func (open Opener) Contents(jar File) (Contents, error) {
	contents, err := open.read(jar)
	if err != nil {
		return contents, fmt.Errorf("reading %s: %w", jar.Path, err)
	}
	return contents, nil
}

func (open Opener) read(jar File) (Contents, error) {
	contents := Contents{classes: map[string]bool{}, resources: map[string]bool{}}
	file, err := open(jar)
	if err != nil {
		return contents, err
	}
	defer file.Close()
	archive, err := loader.OpenArchive(file, jar.Size)
	if err != nil {
		return contents, err
	}
	err = archive.Each(func(raw []byte, member loader.Member) {
		switch name := string(raw); {
		case name == "META-INF/MANIFEST.MF":
			attributes, _ := archive.Attributes(member, "start-class", "class-path") // the gate reports a malformed one
			contents.StartClass, contents.ClassPath = attributes["start-class"], attributes["class-path"]
		case strings.HasSuffix(name, "/"), name == "module-info.class":
		case strings.HasPrefix(name, "META-INF/"), strings.HasPrefix(name, "org/springframework/boot/loader/"):
		case strings.HasSuffix(name, ".class"):
			contents.classes[name] = true
		default:
			contents.resources[name] = true
		}
	})
	return contents, err
}

// HasCode reports whether the jar holds a class of its own.
func (c Contents) HasCode() bool { return len(c.classes) > 0 }

// foundIn counts this jar's classes, or its resources if it has no code, and those of them that the other has too.
func (c Contents) foundIn(other Contents) (found, all int) {
	own, others := c.classes, other.classes
	if !c.HasCode() {
		own, others = c.resources, other.resources
	}
	for name := range own {
		if others[name] {
			found++
		}
	}
	return found, len(own)
}
