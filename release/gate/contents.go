package gate

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"oodrel/loader"
	"oodrel/loader/classfile"
	"oodrel/release"
	"oodrel/release/knowledge"
	"oodrel/release/properties"
	"oodrel/release/wiring"
)

// contents is what Spring would take from one jar. It never changes, and is kept between checks.
type contents struct {
	// oldAutoConfigurations are those of spring.factories, which Spring Boot 3 no longer reads.
	autoConfigurations, oldAutoConfigurations []string
	// addsProperties names a class through which the jar may give properties of its own.
	addsProperties string
	sources        map[string][]properties.Source
	// unreadable has the configuration files that Spring cannot read either.
	unreadable map[string]error

	// These are read only of the teams' jars.
	classes     []*wiring.Class
	directories map[string]bool
	mappers     []mapper
	// knowledge and propertyFiles have a text for each file that changes when its bytes do.
	knowledge, propertyFiles map[string]string
}

// liesBesideApplication reports a part of the platform that is neither the application's jar nor its classes.
func (c *classPath) liesBesideApplication(j *jar) bool {
	return j.layer == release.Platform && j != c.application && j.root != bootClasses
}

// isTeams is stricter than owns: a library without a licence has components that nobody means to scan.
func (c *classPath) isTeams(j *jar, class string) bool {
	return c.owns(j, class) && (!c.liesBesideApplication(j) || c.ownPackages.names(class))
}

func (c *classPath) hasTeamsFiles(j *jar) bool {
	if j.foreign || (c.liesBesideApplication(j) && j.loose == "") {
		return c.ownPackages.namesAny(j)
	}
	return len(j.packages) == 0 || c.ownsAny(j)
}

func (c *classPath) contentsOf(j *jar) *contents {
	ofTeams := c.hasTeamsFiles(j)
	if !ofTeams && len(j.notable) == 0 && j.loose == "" {
		return &contents{}
	}
	key := fmt.Sprint(j.key, j.loose, ofTeams, j.layer, c.ownPackages)
	if found := c.files.cache.contents.get(key); found != nil {
		return found
	}
	found := &contents{sources: map[string][]properties.Source{}, unreadable: map[string]error{}}
	found.knowledge, found.propertyFiles = map[string]string{}, map[string]string{}
	files := j.notableFiles()
	if ofTeams {
		files = j.resources()
		c.readClasses(j, found)
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		found.add(j, name, files[name])
		if ofTeams && j.loose == "" {
			found.addReadByName(j, name, files[name])
		}
	}
	if j.err == nil {
		c.files.cache.contents.put(key, found)
	}
	return found
}

func (c *classPath) readClasses(j *jar, into *contents) {
	var archive *loader.Archive
	if j.loose == "" {
		archive, _ = j.openArchive() // before the workers need it; the linkage rule reports a failure
	}
	names := filter(c.classesOf(j), func(name string) bool { return c.isTeams(j, name) })
	classes := make([]*wiring.Class, len(names))
	inParallel(len(names), func(i int) { classes[i] = j.annotated(names[i]) })
	into.classes = filter(classes, func(class *wiring.Class) bool { return class != nil })
	into.directories = map[string]bool{"": true}
	if archive != nil {
		_ = archive.Each(func(entry []byte, _ loader.Member) { // listing its classes has met any failure
			if dir, below := bytes.CutPrefix(entry, []byte(j.root)); below && bytes.HasSuffix(dir, []byte("/")) {
				into.directories[string(dir)] = true
			}
		})
	}
}

// libraryClass returns nil for one that the release lacks.
func (c *classPath) libraryClass(name string) *wiring.Class {
	holders := c.holders(name)
	if len(holders) == 0 {
		return nil
	}
	key := holders[0].key + " " + name
	class := c.files.cache.annotated.get(key)
	if class == nil {
		class = holders[0].annotated(name)
		c.files.cache.annotated.put(key, class)
	}
	return class
}

// annotated returns nil for a class that cannot be loaded, which the linkage rule reports.
func (j *jar) annotated(name string) *wiring.Class {
	data, _ := j.classFile(name)
	if class, err := wiring.Read(data); err == nil && class.Name == name {
		return class
	}
	return nil
}

func (c *contents) add(j *jar, name string, member loader.Member) {
	isMessages := strings.Contains(strings.ToLower(name), "messages") || strings.HasPrefix(name, "i18n/")
	switch {
	case namesProviders(name):
		data, _ := j.read(member, maxServiceFile) // then it names no class
		c.addProviders(parseProviders(name, data))
	case properties.Holds(name) && !isMessages && !strings.HasPrefix(name, "META-INF/"):
		data, err := j.read(member, properties.MaxBytes)
		if err == nil {
			c.sources[name], err = properties.Read(name, data)
		}
		if err != nil && properties.IsConfiguration(name) {
			c.unreadable[name] = err
		}
	case strings.HasSuffix(name, ".xml") && !strings.HasPrefix(name, "META-INF/"):
		data, _ := j.read(member, maxMapper) // a larger file is no mapper
		if found, isMapper := parseMapper(name, data); isMapper {
			c.mappers = append(c.mappers, found)
		}
	}
}

func (c *contents) addReadByName(j *jar, name string, member loader.Member) {
	if c.sources[name] != nil {
		c.propertyFiles[name] = member.Content()
	}
	if !knowledge.MayHold(name) {
		return
	}
	data, _ := j.read(member, knowledge.MaxBytes) // the knowledge rule reports that
	if knowledge.Read(name, data).IsKnowledge() {
		c.knowledge[name] = member.Content()
	}
}

func (c *contents) addProviders(providers []provider) {
	for _, named := range providers {
		switch contract := named.contract[strings.LastIndexByte(named.contract, '.')+1:]; {
		case contract == "EnableAutoConfiguration":
			c.oldAutoConfigurations = append(c.oldAutoConfigurations, slashed(named.class))
		case contract == "AutoConfiguration" || contract == "BootstrapConfiguration" || contract == "ManagementContextConfiguration":
			c.autoConfigurations = append(c.autoConfigurations, slashed(named.class))
		case strings.HasPrefix(named.class, "org.springframework.boot.") || strings.HasPrefix(named.class, "org.springframework.integration."):
		case contract == "EnvironmentPostProcessor" || contract == "ApplicationContextInitializer" || contract == "SpringApplicationRunListener":
			c.addsProperties = named.class
		}
	}
}

// classThat names one of the teams' classes that does the deed, or returns "".
func (c *classPath) classThat(deed wiring.Deeds) string {
	for _, j := range c.jars {
		for _, class := range c.contentsOf(j).classes {
			if class.Does&deed != 0 {
				return classfile.JavaName(class.Name)
			}
		}
	}
	return ""
}
