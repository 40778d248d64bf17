package gate

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"oodrel/internal/lazy"
	"oodrel/loader"
	"oodrel/loader/classfile"
)

const maxServiceFile = 1 << 20

var className = lazy.Regexp(`^[\pL_$][\pL\pN_$]*(\.[\pL_$][\pL\pN_$]*)*$`)

// provider is a class that a file names for a framework to load.
type provider struct {
	file, contract, class string
	// spring is set where Outer.Inner may stand for Outer$Inner.
	spring bool
}

func (j *jar) providers() (all []provider) {
	resources := j.resources()
	for _, file := range slices.Sorted(maps.Keys(resources)) {
		if !namesProviders(file) {
			continue
		}
		// What cannot be read here fails in the framework's own words, and names no class.
		if data, err := j.read(resources[file], maxServiceFile); err == nil {
			all = append(all, parseProviders(file, data)...)
		}
	}
	return all
}

func namesProviders(file string) bool {
	dir, _ := path.Split(file)
	return dir == "META-INF/services/" || file == "META-INF/spring.factories" || (dir == "META-INF/spring/" && strings.HasSuffix(file, ".imports"))
}

func parseProviders(file string, data []byte) (all []provider) {
	spring := !strings.HasPrefix(file, "META-INF/services/")
	add := func(contract, class string) {
		class = strings.TrimSpace(class)
		if class != "" && className().MatchString(contract) {
			all = append(all, provider{file, contract, class, spring})
		}
	}
	if strings.HasSuffix(file, ".factories") {
		values, _ := loader.ParseProperties(data) // as above
		for _, contract := range slices.Sorted(maps.Keys(values)) {
			for class := range strings.SplitSeq(values[contract], ",") {
				add(contract, class)
			}
		}
		return all
	}
	for _, line := range strings.FieldsFunc(string(data), func(r rune) bool { return r == '\n' || r == '\r' }) {
		class, _, _ := strings.Cut(line, "#")
		add(strings.TrimSuffix(path.Base(file), ".imports"), class)
	}
	return all
}

func (c *classPath) servicePackages(j *jar) map[string]bool {
	packages := map[string]bool{}
	for _, p := range j.providers() {
		in := classfile.PackageOf(slashed(p.class))
		packages[in], packages[classfile.PackageOf(in)], packages[classfile.PackageOf(slashed(p.contract))] = true, true, true
	}
	return packages
}

func (c *classPath) lacks(name string, spring bool) bool {
	found, decided := c.find(name)
	if in := classfile.PackageOf(name); found == nil && spring && in != "" {
		found, _ = c.find(in + "$" + name[len(in)+1:])
	}
	return found == nil && decided
}

// readByServiceLoader holds for a team's entry under a contract that exists.
func (c *classPath) readByServiceLoader(j *jar, named provider) bool {
	return !named.spring && !c.lacks(slashed(named.contract), false) && (c.ownPackages.namesAny(j) || c.ofTeam(j))
}

func (c *classPath) brokenServices(j *jar) (problems []problem) {
	if j.foreign {
		return nil
	}
	for _, named := range j.providers() {
		class := slashed(named.class)
		p := missingService.in(j, named.contract+" "+class, "%s names %s, which is missing", named.file, named.class)
		p.class, p.doubtful = class, !c.owns(j, class)
		switch {
		case strings.HasPrefix(named.class, "\uFEFF"):
			p.message = named.file + " starts with a byte order mark, which Java reads as part of the first name"
		case !className().MatchString(named.class) && c.readByServiceLoader(j, named):
			p.kind, p.message = badService, fmt.Sprintf("%s has the line %.200q, which is no class name", named.file, named.class)
			p.doubtful = strings.Contains(named.class, "=") // Dubbo and its like read the file themselves
		case !className().MatchString(named.class), !c.lacks(class, named.spring):
			continue // some frameworks keep other things in these files
		}
		// Nothing asks for the providers of a contract that is not there.
		if c.lacks(slashed(named.contract), true) {
			if p.doubtful {
				continue
			}
			p.doubtful = !named.spring || strings.HasSuffix(named.file, ".factories") && !strings.HasPrefix(named.contract, "org.springframework.")
		}
		problems = append(problems, p)
	}
	return problems
}
