package selfcheck

import (
	"cmp"
	"path"
	"slices"

	"oodrel/loader/runtime"
)

// Spring is what Spring took from the jars when the application started, as oodrel's runtime in the JVM tells it.
type Spring struct {
	Version string `json:"version,omitempty" jsonschema:"Spring Boot's"`
	Jars    []Gave `json:"jars,omitempty" jsonschema:"each domain and business jar, and the others that gave anything"`
	// Unlisted is "" only if Jars is the whole account.
	Unlisted string `json:"unlisted,omitempty" jsonschema:"what is not listed, and why"`
}

// Gave is what Spring took from one jar.
type Gave struct {
	Path      string   `json:"path"`
	Layer     Layer    `json:"layer"`
	Artifact  string   `json:"artifact,omitempty"`
	Beans     []string `json:"beans"`
	Routes    []string `json:"routes,omitzero" jsonschema:"absent if they are not known"`
	Jobs      []string `json:"jobs"`
	Listeners []string `json:"listeners"`
}

// Kind is one of a jar's lists, with the name that people know it by.
type Kind struct {
	Name  string
	Items []string
}

// Kinds leaves out a list that is not known.
func (g Gave) Kinds() []Kind {
	kinds := []Kind{{"beans", g.Beans}, {"routes", g.Routes}, {"jobs", g.Jobs}, {"listeners", g.Listeners}}
	return slices.DeleteFunc(kinds, func(kind Kind) bool { return kind.Items == nil })
}

// Nothing reports a jar that Spring took nothing from.
func (g Gave) Nothing() bool { return len(g.Beans)+len(g.Routes)+len(g.Jobs)+len(g.Listeners) == 0 }

func (g *Gave) add(more runtime.Gave) {
	g.Beans, g.Routes = append(g.Beans, more.Beans...), append(g.Routes, more.Routes...)
	g.Jobs, g.Listeners = append(g.Jobs, more.Jobs...), append(g.Listeners, more.Listeners...)
}

// Routes lists those of all jars, sorted. They are known only if nothing is unlisted.
func (s Spring) Routes() (routes []string, known bool) {
	for _, jar := range s.Jars {
		routes = append(routes, jar.Routes...)
	}
	slices.Sort(routes)
	return slices.Compact(routes), s.Version != "" && s.Unlisted == ""
}

func whyNoJars(facts runtime.Facts) string {
	switch {
	case facts.Protocol == 0:
		return "the JVM does not have oodrel's runtime"
	case facts.Unlisted != "":
		return "the runtime could not list the beans: " + facts.Unlisted
	case facts.Spring == "":
		return cmp.Or(facts.Problem, "the runtime has seen no Spring Boot application")
	case facts.Jars == nil:
		return "Spring has not started"
	}
	return ""
}

// spring lists the jars in the order of the class path, and after them the sources that are not on it.
func (v *view) spring(facts runtime.Facts) Spring {
	spring := Spring{Version: facts.Spring, Unlisted: whyNoJars(facts)}
	if spring.Unlisted != "" {
		return spring
	}
	blank := Gave{Beans: []string{}, Routes: []string{}, Jobs: []string{}, Listeners: []string{}}
	if !facts.ListsRoutes() {
		blank.Routes, spring.Unlisted = nil, "routes are not listed, since the application initializes its beans lazily"
	}
	placeOf := func(name, artifact string) int {
		i := slices.IndexFunc(spring.Jars, func(gave Gave) bool { return gave.Path == name })
		if i < 0 {
			i, blank.Path, blank.Layer, blank.Artifact = len(spring.Jars), name, v.layer(name), artifact
			spring.Jars = append(spring.Jars, blank)
		}
		return i
	}
	for _, j := range v.jars {
		if j.state != StateAdded && j.state != StateSkipped {
			placeOf(j.Path, j.Identity.Artifact)
		}
	}
	for _, gave := range facts.Jars {
		i := placeOf(v.pathOf(gave.Source), "")
		spring.Jars[i].add(gave)
	}
	spring.Jars = slices.DeleteFunc(spring.Jars, func(gave Gave) bool { return gave.Layer == LayerPlatform && gave.Nothing() })
	return spring
}

// pathOf returns the launcher's name for a class's source. A link on the way may have moved since, so the file name comes second.
func (v *view) pathOf(source runtime.Source) string {
	name := path.Clean(source.Path())
	if v.isClassesJar(name) {
		return v.model.Application
	}
	for _, fits := range []func(*jar) bool{
		func(j *jar) bool { return j.Path == name || j.Real == name || (j.held != nil && j.held.path == name) },
		func(j *jar) bool {
			return j.held != nil && j.name() == path.Base(name) && layerOf(j.Path) == layerOf(name)
		},
	} {
		if i := slices.IndexFunc(v.jars, fits); i >= 0 {
			return v.jars[i].Path
		}
	}
	return name
}
