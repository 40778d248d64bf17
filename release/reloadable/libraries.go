package reloadable

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/sync/errgroup"

	"oodrel/internal/digest"
	"oodrel/internal/lazy"
	"oodrel/loader"
	"oodrel/loader/classfile"
	"oodrel/release"
)

// rules changes whenever Libraries would come out otherwise for the same platform.
const rules = "2"

// Libraries is the part of a platform that all generations of one JVM share.
type Libraries struct {
	// Packages is empty if a JVM must start plainly. Obstacle then says why.
	Packages map[string]bool
	// Missing holds the classes that the shared ones name, and that the platform lacks.
	Missing  map[string]bool
	Obstacle string
}

// Key is the same for releases that have the same Libraries.
func Key(files release.Manifest) string {
	key := []byte(rules)
	for _, file := range files {
		if !file.OwnCode() && !file.Shipped() {
			key = fmt.Appendln(key, file.Path, file.SHA256)
		}
	}
	return digest.Bytes(key)[:24]
}

// ReadLibraries shares Spring, what a JVM can load only once, and all that those refer to.
func ReadLibraries(files release.Manifest, open release.Opener) (Libraries, error) {
	s := &shelf{open: open}
	defer s.close()
	c := &closure{Libraries: Libraries{Packages: map[string]bool{}, Missing: map[string]bool{}}, shared: map[*jar]bool{}, homes: map[string]*jar{}}
	for _, file := range files {
		if file.OwnCode() || file.Shipped() {
			continue
		}
		jars, err := s.read(file)
		if err != nil {
			return Libraries{}, err
		}
		c.add(jars)
	}
	if c.homes["org/springframework/boot/SpringApplication"] == nil {
		return Libraries{Obstacle: "the release's platform does not have Spring Boot"}, nil
	}
	for next := c.due(); len(next) > 0; next = c.due() {
		c.share(next)
	}
	for _, j := range c.jars {
		if why := c.whySplit(j); j.isApplication && why != "" {
			return Libraries{Obstacle: why}, nil
		}
		c.Obstacle = cmp.Or(c.Obstacle, whyTiedToTree(j))
	}
	return c.Libraries, nil
}

// closure is the state of one ReadLibraries.
type closure struct {
	Libraries
	jars   []*jar
	shared map[*jar]bool
	// homes has a jar for each class of the libraries.
	homes map[string]*jar
}

func (c *closure) add(jars []*jar) {
	c.jars = append(c.jars, jars...)
	for _, j := range jars {
		for class := range j.classes {
			if !j.isApplication {
				c.homes[class] = j
			}
		}
	}
}

// due lists the jars that must be shared, given those that are.
func (c *closure) due() []*jar {
	return slices.DeleteFunc(slices.Clone(c.jars), func(j *jar) bool { return j.isApplication || c.shared[j] || !c.mustShare(j) })
}

func (c *closure) mustShare(j *jar) bool {
	for class := range j.classes {
		spring := strings.HasPrefix(class, "org/springframework/") && !strings.HasPrefix(class, "org/springframework/samples/")
		if spring || strings.HasPrefix(class, "net/logstash/logback/") || c.Packages[packageOf(class)] {
			return true
		}
	}
	for name := range j.resources {
		if path.Ext(name) == ".so" || c.isSharedService(name) {
			return true
		}
	}
	return false
}

var jdkService = lazy.Regexp(`^(java|javax\.(imageio|management|naming|print|script|security|sound|sql|xml\.(parsers|transform|stream|xpath|validation|datatype)))\.`)

// isSharedService reports the file that lists providers for the JDK or a shared library. Most read it only once.
func (l Libraries) isSharedService(resource string) bool {
	service, isService := strings.CutPrefix(resource, services)
	if !isService {
		return false
	}
	return jdkService().MatchString(service) || l.Packages[service[:max(0, strings.LastIndexByte(service, '.'))]]
}

func (c *closure) share(jars []*jar) {
	scans := make([]scan, len(jars))
	var reading errgroup.Group
	reading.SetLimit(4)
	for i, j := range jars {
		reading.Go(func() error { scans[i] = scanOf(j); return nil })
	}
	_ = reading.Wait() // none fails
	for i, j := range jars {
		c.shared[j] = true
		c.Obstacle = cmp.Or(c.Obstacle, scans[i].obstacle, whyKeepsClasses(j))
		for class := range j.classes {
			c.Packages[packageOf(class)] = true
		}
		for class := range scans[i].named {
			switch home := c.homes[class]; {
			case home == nil:
				c.Missing[class] = true
			case !scans[i].optional[loader.NameIdentity(home.name).Artifact]:
				c.Packages[packageOf(class)] = true
			}
		}
	}
}

// keepClasses are parts of libraries that keep the application's classes by name, or its objects, in static fields.
var keepClasses = []string{
	"org/apache/ibatis/scripting/xmltags/OgnlCache", "com/alibaba/fastjson/parser/ParserConfig", "com/alibaba/fastjson2/JSONFactory", "org/apache/shiro/SecurityUtils",
}

func whyKeepsClasses(j *jar) string {
	if i := slices.IndexFunc(keepClasses, func(class string) bool { return j.classes[class] != nil }); i >= 0 {
		return fmt.Sprintf("%s, in %s, keeps the application's classes, and Spring or a driver leads to that jar, so all generations share it", dotted(keepClasses[i]), j.name)
	}
	return ""
}

// scan is what the classes of one shared jar say.
type scan struct {
	named map[string]bool
	// optional has the artifacts that need not be shared with it. If it does use one, the runtime sees that.
	optional map[string]bool
	obstacle string
}

func scanOf(j *jar) scan {
	s := scan{named: map[string]bool{}, optional: optionalOfDriver(j)}
	j.eachClass(func(name string, data []byte) {
		texts, _ := classfile.Texts(data) // no JVM could load it
		ofSpring := strings.HasPrefix(name, "org/springframework/")
		// Elsewhere a name in a string is data, as in Jackson's list of forbidden classes.
		loadsByName := ofSpring || slices.ContainsFunc(texts, func(text string) bool { return text == "forName" || text == "loadClass" })
		for _, text := range texts {
			if loadsByName || strings.Contains(text, "/") {
				s.noteNames(text)
			}
		}
		if !ofSpring && slices.ContainsFunc(texts, isContext) && holdsContext(data) {
			s.obstacle = fmt.Sprintf("%s, in %s, keeps Spring's context in a static field, and Spring or a driver leads to that jar, so all generations share it", dotted(name), j.name)
		}
	})
	return s
}

// optionalOfDriver lists what a JDBC driver or pool can do without, by its POM. Druid has adapters for half the libraries that there are.
func optionalOfDriver(j *jar) map[string]bool {
	optional := map[string]bool{}
	if _, isDriver := j.resources[services+"java.sql.Driver"]; !isDriver {
		return optional
	}
	for name, member := range j.resources {
		if strings.HasPrefix(name, "META-INF/maven/") && path.Base(name) == "pom.xml" {
			maps.Copy(optional, j.archive.Dependencies(member))
		}
	}
	for artifact, needed := range optional {
		optional[artifact] = !needed
	}
	return optional
}

// noteNames finds classes in a name, a descriptor, a signature or a string for Class.forName.
func (s scan) noteNames(text string) {
	if !strings.ContainsAny(text, "/.") {
		return
	}
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" ()[;<>:*+-^,", r) }) {
		word = strings.TrimLeftFunc(word, unicode.IsUpper) // the letters of a descriptor's types
		last := strings.LastIndexAny(word, "/.") + 1
		if last > 1 && last < len(word) && unicode.IsUpper(rune(word[last])) && !strings.HasPrefix(word, "java/") && !s.named[word] {
			s.named[strings.Clone(strings.ReplaceAll(word, ".", "/"))] = true
		}
	}
}

func isContext(descriptor string) bool {
	return strings.HasPrefix(descriptor, "Lorg/springframework/") &&
		(strings.HasSuffix(descriptor, "ApplicationContext;") || strings.HasSuffix(descriptor, "BeanFactory;"))
}

func holdsContext(data []byte) bool {
	class, err := classfile.ParseShape(data)
	return err == nil && slices.ContainsFunc(class.Fields, func(field classfile.Member) bool {
		return field.Any(classfile.Static) && isContext(field.Descriptor)
	})
}

// whyTiedToTree reports a platform jar that would go on leading into the tree that the JVM started from.
func whyTiedToTree(j *jar) string {
	manifest, has := j.resources["META-INF/MANIFEST.MF"]
	if !has {
		return ""
	}
	attributes, _ := j.archive.Attributes(manifest, "class-path") // a JVM ignores what it cannot read
	for entry := range strings.FieldsSeq(attributes["class-path"]) {
		if dir := path.Base(path.Dir(entry)); dir == "biz" || dir == "domain" {
			return fmt.Sprintf("the manifest of %s has %.200s on its Class-Path", j.name, entry)
		}
	}
	return ""
}

// whySplit reports a jar of a generation that has a class in a shared package. Two loaders cannot have one package.
func (l Libraries) whySplit(j *jar) string {
	for _, class := range slices.Sorted(maps.Keys(j.classes)) {
		if l.Packages[packageOf(class)] {
			return fmt.Sprintf("%.200s, in %s, lies in a package of the libraries that all generations share", dotted(class), j.name)
		}
	}
	return ""
}

// Marshal writes a package on each line, which is all that the runtime reads. Other lines begin with a mark.
func (l Libraries) Marshal() []byte {
	lines := slices.Sorted(maps.Keys(l.Packages))
	for _, class := range slices.Sorted(maps.Keys(l.Missing)) {
		lines = append(lines, "?"+class)
	}
	lines = slices.DeleteFunc(append(lines, "!"+strings.Join(strings.Fields(l.Obstacle), " ")), func(line string) bool { return strings.ContainsAny(line, "\r\n") })
	return []byte(strings.ToValidUTF8(strings.Join(lines, "\n"), "\uFFFD"))
}

// Unmarshal reads what Marshal wrote.
func Unmarshal(data []byte) Libraries {
	l := Libraries{Packages: map[string]bool{}, Missing: make(map[string]bool, len(data)/64)}
	for line := range strings.SplitSeq(string(data), "\n") {
		if class, missing := strings.CutPrefix(line, "?"); missing {
			l.Missing[class] = true
		} else if why, obstructs := strings.CutPrefix(line, "!"); obstructs {
			l.Obstacle = why
		} else {
			l.Packages[line] = true
		}
	}
	return l
}
