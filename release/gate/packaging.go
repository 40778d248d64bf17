package gate

import (
	"bytes"
	"cmp"
	"crypto"
	"encoding/base64"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	_ "crypto/sha256" // for the hashes of a signature
	_ "crypto/sha512"

	"oodrel/internal/lazy"
	"oodrel/loader"
	"oodrel/loader/classfile"
	"oodrel/release"
)

const manifestName = "META-INF/MANIFEST.MF"

// brokenLaunch judges the application jar's manifest.
func (c *classPath) brokenLaunch() (problems []problem) {
	app := c.application
	if app == nil || app.err != nil {
		return nil
	}
	main, start := strings.TrimSpace(app.attributes[mainClass]), strings.TrimSpace(app.attributes[startClass])
	system := c.systemPath(app, map[*jar]bool{})
	if c.mainClass != main && strings.HasPrefix(c.mainClass, "org.springframework.boot.loader.") && c.lacks(slashed(c.mainClass), false) {
		p := badLaunch.in(app, c.mainClass, "main_class is %s, which is not in it; from Spring Boot 3.2 on, the launchers are in the package loader.launch", c.mainClass)
		p.inPlatform = false
		problems = append(problems, p)
	}
	if main != "" && !slices.ContainsFunc(c.holders(slashed(main)), func(j *jar) bool { return system[j] }) {
		p := badLaunch.in(app, mainClass, "its Main-Class %s is not in it", main)
		if moved := strings.Replace(main, ".loader.", ".loader.launch.", 1); !c.lacks(slashed(moved), false) {
			p.message += "; from Spring Boot 3.2 on, that is " + moved
		}
		p.inPlatform = false // no JVM has started from it
		problems = append(problems, p)
	}
	if main != "" && start != "" && !strings.Contains(start, "${") && c.lacks(slashed(start), false) {
		problems = append(problems, badLaunch.in(app, startClass, "its Start-Class %s is missing", start))
	}
	for _, name := range classPathOf(app) {
		wanted := loader.NameIdentity(name)
		i := slices.IndexFunc(c.jars, func(j *jar) bool { return j.parent == nil && loader.NameIdentity(j.path).Artifact == wanted.Artifact })
		if i >= 0 && !system[c.jars[i]] && len(system) > 1 && path.Dir(name) == path.Dir(c.jars[i].path) && loader.IsArchive(name) {
			problems = append(problems, badLaunch.in(app, wanted.Artifact,
				"its Class-Path names %s, but the release has %s, which the other jars on that path cannot see", name, c.jars[i].path))
		}
	}
	return problems
}

func (c *classPath) readsLoaderPath() bool {
	return !strings.HasSuffix(c.mainClass, ".JarLauncher") && !strings.HasSuffix(c.mainClass, ".WarLauncher")
}

// unread finds the jars of a layer that the launcher does not come to. Further down, a tree may hold others, such as tools.
func (c *classPath) unread() (problems []problem) {
	onPath := map[string]bool{}
	for _, j := range c.jars {
		onPath[j.path] = true
	}
	for _, file := range c.tree.Files {
		if onPath[file.Path] || path.Ext(file.Path) != ".jar" || path.Dir(file.Path) != file.Layer().Dir() {
			continue
		}
		j := c.files.fromTree(c.tree, file, "")
		c.files.index([]*jar{j})
		p := neverRead.in(j, file.SHA256, "no entry of loader.path or of a Class-Path leads to it, so the JVM would never read it")
		if !c.readsLoaderPath() {
			p = noLoaderPath.in(j, file.SHA256, "the JVM would never read it, since %s takes only what is in the application jar", path.Ext(c.mainClass)[1:])
		}
		p.inPlatform = false // the self-check would fail the release
		problems = append(problems, p)
	}
	return problems
}

// classPathOf lists the paths in the tree that a jar's manifest names.
func classPathOf(j *jar) (names []string) {
	for name := range strings.FieldsSeq(j.attributes[classPathAttribute]) {
		name, _ = url.PathUnescape(name) // a JVM skips what is no URL
		names = append(names, path.Join(path.Dir(cmp.Or(j.liesAt, j.path)), name))
	}
	return names
}

// systemPath adds the jars that the JVM's own class loader has through this one.
func (c *classPath) systemPath(j *jar, found map[*jar]bool) map[*jar]bool {
	found[j] = true
	for _, name := range classPathOf(j) {
		if i := slices.IndexFunc(c.jars, func(other *jar) bool { return other.path == name }); i >= 0 && !found[c.jars[i]] {
			c.systemPath(c.jars[i], found)
		}
	}
	return found
}

var (
	continuation = lazy.Regexp(`(\r\n|\n|\r) `)
	mainSection  = lazy.Regexp(`(?s)^.*?(\r\n\r\n|\n\n|$)`)
	// A JDK takes a jar that is signed with SHA-1 for an unsigned one.
	digestLine   = lazy.Regexp(`(?im)^SHA-?(256|384|512)-Digest(-Manifest|-Manifest-Main-Attributes)?: (\S+)`)
	entrySection = lazy.Regexp(`(?m)^Name: ([^\r\n]+\.class)\r?\n((?:[^\r\n]+\r?\n)+)`)
)

// matches compares the digests of one kind in a section with the data. Found is false if there is none.
func matches(section []byte, kind string, data []byte) (equal, found bool) {
	for _, line := range digestLine().FindAllSubmatch(section, -1) {
		if strings.EqualFold(string(line[2]), kind) {
			hash := map[string]crypto.Hash{"256": crypto.SHA256, "384": crypto.SHA384, "512": crypto.SHA512}[string(line[1])].New()
			hash.Write(data)
			return base64.StdEncoding.EncodeToString(hash.Sum(nil)) == string(line[3]), true
		}
	}
	return false, false
}

// brokenSignature finds a signature that makes a JVM refuse the jar's classes. Whose it is does not matter.
func (c *classPath) brokenSignature(j *jar) []problem {
	names := filter(slices.Sorted(maps.Keys(j.notable)), signature().MatchString)
	if len(names) < 2 || j.foreign || j.parent != nil || len(j.packages) == 0 {
		return nil
	}
	manifest, _ := j.read(j.resources()[manifestName], maxServiceFile*16) // then no digest fits
	for _, name := range filter(names, func(name string) bool { return strings.EqualFold(path.Ext(name), ".SF") }) {
		signed, _ := j.read(j.notable[name], maxServiceFile*16) // then it has no digest
		if why := c.whyNotAsSigned(j, manifest, continuation().ReplaceAll(signed, nil)); why != "" {
			p := staleSignature.in(j, j.Artifact, "it has the signature %s, but %s, so a JVM refuses its classes", name, why)
			p.inPlatform = j.layer == release.Platform && j != c.application
			return []problem{p}
		}
	}
	return nil
}

func (c *classPath) whyNotAsSigned(j *jar, manifest, signed []byte) string {
	whole, _ := matches(signed, "-Manifest", manifest)
	if main, found := matches(signed, "-Manifest-Main-Attributes", mainSection().Find(manifest)); !whole && found && !main {
		return "its manifest is not the one that was signed"
	}
	if !c.hasTeamsFiles(j) && bytes.Count(manifest, []byte("\n")) > 1000 {
		return "" // a large library that is as it was published
	}
	for _, section := range entrySection().FindAllSubmatch(continuation().ReplaceAll(manifest, nil), -1) {
		member, has := j.classesFor(c.system.java)[strings.TrimSuffix(string(section[1]), ".class")]
		if !has || j.attributes[multiRelease] != "" {
			continue
		}
		data, _ := j.read(member, classfile.MaxBytes) // then it is not as signed
		if equal, found := matches(section[2], "", data); found && !equal {
			return string(section[1]) + " has changed since"
		}
	}
	return ""
}
