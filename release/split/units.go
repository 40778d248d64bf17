package split

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"oodrel/loader/classfile"
	"oodrel/release"
	"oodrel/release/gate"
)

// application is the graph of the team's own code.
type application struct {
	// units are in the order of their names, after main.
	units []*unit
	// main has the main class, and what else must stay in the application's jar.
	main        *unit
	ownPackages []string
	layered     bool
	libraries   []*gate.Surveyed
}

// unit is a Part, with its references.
type unit struct {
	Part
	// word is its short name, such as tax.
	word string
	// feature is set if it has a controller, a listener or a job, and stores if it has an entity or a mapper.
	feature, stores bool
	// base is set for what belongs as low as it can go: settings, and what the team has put into the platform.
	base    bool
	out, in []*edge
}

// edge holds the references of one unit to another.
type edge struct {
	from, to   *unit
	references []reference
	// cut says why the team is asked to remove them.
	cut string
}

type reference struct {
	from string
	gate.Reference
}

var (
	entryAnnotations = strings.Fields("Controller RestController WebServlet ServerEndpoint WebService DubboService GrpcService RouterFunction " +
		"Scheduled XxlJob KafkaListener RabbitListener JmsListener RocketMQMessageListener SqsListener")
	storeAnnotations = strings.Fields("Entity MappedSuperclass Document TableName Mapper Repository")
)

type classKey struct {
	jar  *gate.Surveyed
	name string
}

func readApplication(survey gate.Survey) *application {
	a := &application{ownPackages: ownPackages(survey), layered: isLayered(survey)}
	a.main = &unit{Part: Part{Name: classfile.JavaName(survey.MainClass), Kind: MainClass, Path: release.AppJar, From: release.Platform}}
	own, unitOf := ownJars(survey, a.ownPackages), map[classKey]*unit{}
	for _, j := range survey.Jars {
		switch {
		case j.Application || hasClass(j, survey.MainClass):
			a.addPackages(j, survey, unitOf)
		case own[j] || (len(j.Packages) == 0 && j.Layer != release.Platform):
			a.addJar(j, unitOf)
		default:
			a.libraries = append(a.libraries, j)
		}
	}
	slices.SortStableFunc(a.units, func(x, y *unit) int { return cmp.Compare(x.Name, y.Name) })
	a.units = slices.Insert(a.units, 0, a.main)
	edges := map[[2]*unit]*edge{}
	for _, j := range survey.Jars {
		for _, class := range j.Classes {
			if from := unitOf[classKey{j, class.Name}]; from != nil {
				from.add(class, unitOf, edges)
			}
		}
	}
	for _, u := range a.units {
		u.base = u.base && !u.feature
	}
	return a
}

func (a *application) addJar(j *gate.Surveyed, unitOf map[classKey]*unit) {
	u := &unit{Part: Part{Name: path.Base(j.Path), Kind: Jar, Path: j.Path, From: j.Layer}, word: cmp.Or(j.Artifact, path.Base(j.Path))}
	u.base = a.layered && j.Layer == release.Platform
	a.units = append(a.units, u)
	for _, class := range j.Classes {
		unitOf[classKey{j, class.Name}] = u
	}
}

// addPackages divides the application's own jar.
func (a *application) addPackages(j *gate.Surveyed, survey gate.Survey, unitOf map[classKey]*unit) {
	isMain := func(class string) bool { return strings.HasPrefix(class+"$", survey.MainClass+"$") }
	movable, libraries := map[string]bool{}, libraryPackages(survey)
	for _, class := range j.Classes {
		in := classfile.PackageOf(class.Name)
		named := isBelowAny(class.Name, a.ownPackages)
		switch {
		case isMain(class.Name):
			unitOf[classKey{j, class.Name}], a.main.Path = a.main, j.Path
		case named || (class.Own && !libraries[in] && j.BootClasses):
			movable[in] = true
		case class.Own: // a library's class that was patched or shaded in
			unitOf[classKey{j, class.Name}] = a.main
		}
	}
	packages := slices.Sorted(maps.Keys(movable))
	feature, units := features(packages, survey.MainClass), map[string]*unit{}
	for _, name := range packages {
		u := units[feature[name]]
		if u == nil {
			u = &unit{Part: Part{Name: cmp.Or(classfile.JavaName(feature[name]), "(no package)"), Kind: Package, Path: j.Path, From: j.Layer}}
			u.word = path.Base(cmp.Or(feature[name], "app"))
			u.base = feature[name] == classfile.PackageOf(survey.MainClass) || slices.Contains(settings, u.word)
			units[feature[name]], a.units = u, append(a.units, u)
		}
		u.Packages = append(u.Packages, classfile.JavaName(name))
	}
	for _, class := range j.Classes {
		if in := classfile.PackageOf(class.Name); movable[in] && !isMain(class.Name) {
			unitOf[classKey{j, class.Name}] = units[feature[in]]
		}
	}
}

func libraryPackages(survey gate.Survey) map[string]bool {
	packages := map[string]bool{}
	for _, j := range survey.Jars {
		for _, name := range j.Packages {
			packages[name] = packages[name] || (j.Published && !j.Application)
		}
	}
	return packages
}

func (u *unit) add(class gate.SurveyedClass, unitOf map[classKey]*unit, edges map[[2]*unit]*edge) {
	u.Classes++
	for _, used := range class.References {
		to := unitOf[classKey{used.Holder, used.Class}]
		if to == nil {
			u.noteLibraryUse(used)
			continue
		}
		if to == u {
			continue
		}
		e := edges[[2]*unit{u, to}]
		if e == nil {
			e = &edge{from: u, to: to}
			edges[[2]*unit{u, to}], u.out, to.in = e, append(u.out, e), append(to.in, e)
		}
		e.references = append(e.references, reference{class.Name, used})
	}
}

func (u *unit) noteLibraryUse(used gate.Reference) {
	// An annotation is in no member's code or declaration, unlike RestController.class in a filter.
	name, applied := path.Base(used.Class), used.In.Name == ""
	u.feature = u.feature || (slices.Contains(entryAnnotations, name) && (applied || name == "RouterFunction"))
	u.stores = u.stores || (slices.Contains(storeAnnotations, name) && applied)
}

// uses and users leave out what is cut. The main class is no user: it stays in the platform whatever it uses.
func (u *unit) uses() (units []*unit) {
	for _, e := range u.out {
		if e.counts() {
			units = append(units, e.to)
		}
	}
	return units
}

func (u *unit) users() (units []*unit) {
	for _, e := range u.in {
		if e.counts() {
			units = append(units, e.from)
		}
	}
	return units
}

func (e *edge) counts() bool { return e.cut == "" && e.from.Kind != MainClass }

func countReferences(edges []*edge) (count int) {
	for _, e := range edges {
		count += len(e.references)
	}
	return count
}

func countClasses(units []*unit) (count int) {
	for _, u := range units {
		count += u.Classes
	}
	return count
}

func (u *unit) isTechnical() bool {
	return slices.Contains(technical, u.word[strings.LastIndexByte(u.word, '-')+1:])
}
