package gate

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"oodrel/release/properties"
	"oodrel/release/wiring"
)

// Host is what the gate can know of the machine that will run a release.
type Host struct {
	// Properties are those of the JVM's options and variables, and of the files outside the release.
	Properties []properties.Source
	// Unknown says why there may be more, or is "".
	Unknown string
	// Beans has the names of those that the runtime has reported, by the name of their jar.
	Beans map[string][]string
}

var noHost = Host{Unknown: "the host's options, variables and files are not known here"}

func (r *review) propertiesOf(c *classPath) *properties.Set {
	if c.properties != nil {
		return c.properties
	}
	host := r.host()
	sources, unknown, seen := append(c.shippedProperties(), host.Properties...), host.Unknown, map[string]bool{}
	for _, j := range c.jars {
		found := c.contentsOf(j)
		for _, name := range slices.Sorted(maps.Keys(found.sources)) {
			if !seen[name] {
				sources = append(sources, found.sources[name]...)
			}
			seen[name] = true
		}
		if found.addsProperties != "" {
			unknown = cmp.Or(unknown, found.addsProperties+" may add properties")
		}
		for name := range found.unreadable {
			unknown = cmp.Or(unknown, name+" cannot be read")
		}
	}
	c.properties = properties.Join(sources, unknown)
	if c.hasPackage("org/springframework/cloud/bootstrap/marker") || c.hasPackage("com/ctrip/framework/apollo") || c.hasPackage("com/alibaba/cloud/nacos/client") {
		c.properties.Imports = "a configuration server may give properties"
	}
	return c.properties
}

// application returns the teams' code as Spring's model takes it, and the jar of each class.
func (r *review) application(c *classPath) (wiring.Application, map[string]*jar) {
	owners := map[string]*jar{}
	app := wiring.Application{
		Properties: r.propertiesOf(c),
		HasRead: func(file string) bool {
			return slices.ContainsFunc(c.jars, func(j *jar) bool { return c.contentsOf(j).sources[file] != nil })
		},
		HasFile:  c.listsResource,
		HasClass: func(name string) bool { return !c.lacks(name, false) },
		Library:  c.libraryClass,
	}
	directories, readsFactories := map[*jar]map[string]bool{}, !c.hasPackage("org/springframework/aot")
	app.HasDirectory = func(class, dir string) bool { return owners[class].loose != "" || directories[owners[class]][dir] }
	if c.application != nil {
		app.StartClass = slashed(strings.TrimSpace(c.application.attributes[startClass]))
	}
	for _, j := range c.jars {
		found := c.contentsOf(j)
		directories[j] = found.directories
		app.AutoConfigurations = append(app.AutoConfigurations, found.autoConfigurations...)
		if readsFactories {
			app.AutoConfigurations = append(app.AutoConfigurations, found.oldAutoConfigurations...)
		}
		for _, class := range found.classes {
			if owners[class.Name] == nil {
				owners[class.Name], app.Classes = j, append(app.Classes, class)
			}
		}
		if slices.Contains(r.base.jars, j) {
			app.Running = append(app.Running, r.host().Beans[path.Base(j.path)]...)
		}
	}
	return app, owners
}

func (r *review) judgeWiring(c *classPath, _ []*jar) (problems []problem) {
	if r.Level(Wiring) == Off || len(c.holders("org/springframework/boot/SpringApplication")) == 0 {
		return nil
	}
	app, owners := r.application(c)
	for _, fault := range wiring.Check(app) {
		j := owners[fault.Class]
		if j == nil { // a library's class that the teams' extends
			continue
		}
		k := kinds[slices.IndexFunc(kinds, func(k *kind) bool { return k.code == fault.Code })]
		isLibrary := len(c.contentsOf(j).autoConfigurations) > 0 && !c.ownPackages.namesAny(j)
		if k == notScanned && (isLibrary || c.liesBesideApplication(j)) {
			fault.Doubt = "its jar may serve other applications too"
		}
		if rival := owners[fault.Rival]; rival != nil && rival != j {
			if r.onlyFresh(rival, j) {
				j, rival = rival, j
				fault.Class, fault.Member = fault.Rival, ""
			}
			fault.Message += "; one of them is in " + rival.path
		}
		p := k.in(j, fault.Subject, "%s", fault.Message).unless(fault.Doubt)
		p.kind = k.hinting(cmp.Or(fault.Hint, k.hint))
		// Of two classes in conflict, either may get the finding.
		p.class, p.member, p.anyClass = fault.Class, fault.Member, k == duplicateBean || k == duplicateRoute || k == beanCycle
		problems = append(problems, p)
	}
	return slices.Concat(problems, r.brokenMappers(c), c.unreadableProperties(), r.oldProfiles(c))
}

// unless makes a problem doubtful if there is a doubt, and says so.
func (p problem) unless(doubt string) problem {
	if doubt != "" {
		p.doubtful, p.message = true, fmt.Sprintf("%s (not sure, since %s)", p.message, doubt)
	}
	return p
}

func (c *classPath) unreadableProperties() (problems []problem) {
	for _, j := range c.jars {
		found := c.contentsOf(j)
		for _, name := range slices.Sorted(maps.Keys(found.unreadable)) {
			p := badConfiguration.in(j, name, "%s cannot be read: %v", name, found.unreadable[name])
			if strings.Contains(path.Base(name), "-") || !strings.Contains(name, "application") {
				p = p.unless("it may not be in use")
			}
			problems = append(problems, p)
		}
	}
	return problems
}

// oldProfiles finds the key by which a document chose its profile before Spring Boot 2.4. From 3.0 on, it ends the start.
func (r *review) oldProfiles(c *classPath) (problems []problem) {
	for _, name := range []string{"application.properties", "application.yml", "application.yaml"} {
		i := slices.IndexFunc(c.jars, func(j *jar) bool { return c.contentsOf(j).sources[name] != nil })
		if i < 0 || !c.hasPackage("org/springframework/aot") {
			continue
		}
		if slices.ContainsFunc(c.contentsOf(c.jars[i]).sources[name], func(s properties.Source) bool { return s.Values["spring.profiles"] != "" }) {
			oldKey := badConfiguration.hinting("write spring.config.activate.on-profile")
			p := oldKey.in(c.jars[i], name, "%s sets spring.profiles, which this Spring Boot refuses", name)
			problems = append(problems, p.unless(r.propertiesOf(c).Imports))
		}
	}
	return problems
}
