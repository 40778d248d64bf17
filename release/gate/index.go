package gate

import (
	"bytes"
	"errors"
	"fmt"
	"sync"

	"oodrel/loader"
)

const (
	bootClasses, bootLibraries = "BOOT-INF/classes/", "BOOT-INF/lib/"
	versionsDir                = "META-INF/versions/"

	startClass, mainClass, classPathAttribute = "start-class", "main-class", "class-path"
	multiRelease, bundleName, requires        = "multi-release", "bundle-symbolicname", "oodrel-requires"
)

// index is the little that is kept of a jar between checks. Its classes are read when they are needed.
type index struct {
	packages   map[string]bool
	attributes map[string]string
	// notable holds the files that isNotable picks, and pom the jar's own, if it has just one.
	notable map[string]loader.Member
	pom     *loader.Member
	// published marks a jar that has a licence or a module name, as libraries do and few teams' jars.
	published bool
	// requiresCut is set if Oodrel-Requires is lost on a last line that has no line ending.
	requiresCut bool
	// These describe an application jar.
	classic, hasBootClasses bool
	nested                  []nestedJar
	recipe                  loader.Recipe

	// uses holds the packages that the jar refers to, once a check has read all of its classes.
	mu   sync.Mutex
	uses map[string]bool
}

var errManifest = errors.New("its manifest is malformed, so a JVM defines none of its classes")

type nestedJar struct {
	name     string
	member   loader.Member
	identity loader.Identity
}

func readIndex(archive *loader.Archive, root string) (*index, error) {
	found := &index{packages: map[string]bool{}, notable: map[string]loader.Member{}}
	var manifest *loader.Member
	var poms []loader.Member
	isShell := false
	err := archive.Each(func(entry []byte, member loader.Member) {
		name, below := bytes.CutPrefix(entry, []byte(root))
		if below && !bytes.HasPrefix(name, []byte("BOOT-INF/")) && isNotable(name) {
			found.notable[string(name)] = member
		}
		switch {
		case !below:
		case bytes.HasPrefix(name, []byte(bootClasses)):
			found.hasBootClasses = true
		case bytes.HasSuffix(name, []byte(".class")):
			class, java := unversioned(name)
			// Only a library has cause to hide its module from Java 8.
			found.published = found.published || (java > 0 && root == "" && string(class) == "module-info.class")
			if in := class[:max(0, bytes.LastIndexByte(class, '/'))]; !found.packages[string(in)] && !describesOnly(class) {
				found.packages[string(in)] = true
			}
			found.classic = found.classic || string(name) == loader.ClassicLauncherEntry
		case bytes.HasPrefix(name, []byte(bootLibraries)) && loader.IsArchive(string(name)):
			found.nested = append(found.nested, nestedJar{name: string(name), member: member})
		case bytes.EqualFold(name, []byte("META-INF/MANIFEST.MF")):
			manifest = new(member)
		case string(name) == loader.RecipeName:
			isShell = true
		case isPOM(name):
			poms = append(poms, member)
		case isLicence(name):
			found.published = root == ""
		}
	})
	if len(poms) == 1 {
		found.pom = &poms[0]
	}
	if err == nil && root == "" && isShell {
		found.recipe, err = archive.Recipe()
	}
	if err != nil || manifest == nil {
		return found, err
	}
	if found.attributes, err = archive.Attributes(*manifest, startClass, mainClass, classPathAttribute, multiRelease, bundleName, bundleVendor, moduleName,
		requires); err != nil {
		return found, fmt.Errorf("%w: %w", errManifest, err)
	}
	found.requiresCut = found.attributes[requires] == "" && endsInRequires(archive, *manifest)
	found.published = found.published || found.attributes[bundleName]+found.attributes[bundleVendor]+found.attributes[moduleName] != "" || declaresLicence(archive, poms)
	return found, nil
}

// describesOnly marks the class files that no code can refer to, and that many jars have.
func describesOnly(entry []byte) bool {
	return bytes.HasSuffix(entry, []byte("module-info.class")) || bytes.HasSuffix(entry, []byte("package-info.class"))
}

// unversioned splits META-INF/versions/N/NAME. Any other entry is for every release.
func unversioned(entry []byte) (name []byte, java int) {
	rest, versioned := bytes.CutPrefix(entry, []byte(versionsDir))
	if !versioned {
		return entry, 0
	}
	number, name, _ := bytes.Cut(rest, []byte("/"))
	if _, err := fmt.Sscan(string(number), &java); err != nil || java < 8 {
		return entry, 0
	}
	return name, java
}
