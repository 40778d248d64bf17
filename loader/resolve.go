package loader

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

const (
	// maxTextBytes caps an argument file, a properties file and a class-path index.
	maxTextBytes = 4 << 20
	// maxSteps caps the files and entries that one Resolve looks at. Links can make a small tree endless.
	maxSteps = 200_000
	// stepsToOpen is the cost of a jar or a directory, where a name costs one step.
	stepsToOpen = 10
)

// Resolver works out models, and remembers what it read from jars that have not changed since.
// The zero value is ready to use, and it is safe for concurrent use.
type Resolver struct{ cache cache }

// resolution is the state of one Resolve.
type resolution struct {
	cache *cache
	files *view
	env   map[string]string
	model Model

	command     command
	application Entry
	classic     bool
	asciiOnly   bool

	writtenHome  string
	config       configFile
	manifests    []attributeFile
	placeholders placeholders
	// filling names the setting whose placeholders are being filled in.
	filling string

	listed   map[place]bool
	opened   map[opening]bool
	reported map[fault.Severity]int
	steps    int
}

// Resolve works out what the launch loads, given the files as they are now. What is wrong with
// the files comes back as findings. It fails only if it cannot tell which application is started.
func (r *Resolver) Resolve(l Launch) (*Model, error) {
	s, err := r.resolve(l)
	if err != nil {
		return nil, err
	}
	model := s.model // A copy, so that a model that is kept does not keep the rest alive.
	return &model, nil
}

func (r *Resolver) resolve(l Launch) (*resolution, error) {
	s, err := r.begin(l)
	if err != nil {
		return nil, err
	}
	s.readCommand(l.Args)
	s.addSystemClassPath()
	mainClass, err := s.mainClass()
	if err != nil {
		return nil, err
	}
	class, found := s.findApplication(mainClass)
	switch {
	case s.isFlat():
		s.launchFlat()
	case !isLauncher(mainClass, "PropertiesLauncher"):
		s.launchOther(mainClass, class)
	case found:
		s.launchProperties(class)
	default:
		return nil, s.failure(codes.ApplicationUnreadable, "no readable entry of the class path holds %s", mainClass).
			WithHint("check that the application's files are there and that this user may read them")
	}
	if name, ok := s.command.property("java.system.class.loader"); ok {
		s.report(notModelled, "", "the system class loader %s may load from elsewhere", name)
	}
	for name := range s.command.properties {
		s.model.Properties[name], _ = s.command.property(name)
	}
	return s, nil
}

func (r *Resolver) begin(l Launch) (*resolution, error) {
	if len(l.Args) == 0 || !path.IsAbs(l.Dir) {
		return nil, fault.New(codes.InvalidLaunch, "a launch needs arguments and an absolute working directory, not %q", l.Dir)
	}
	s := &resolution{
		cache: &r.cache, files: newView(l), env: map[string]string{},
		model:  Model{Launcher: LauncherNone, LoaderPath: Setting{Source: SourceNone}, Properties: map[string]string{}},
		listed: map[place]bool{}, opened: map[opening]bool{}, reported: map[fault.Severity]int{},
	}
	// A process knows its working directory only by the real path.
	dir := s.files.stat(l.Dir)
	if dir.err != nil {
		return nil, s.failure(codes.ApplicationUnreadable, "the working directory %s cannot be reached: %w", l.Dir, dir.err).
			WithHint("check that it is there, and run oodrel as root or as the JVM's user")
	}
	s.files.dir = dir.real
	for _, pair := range l.Env {
		if name, value, ok := strings.Cut(pair, "="); ok && name != "" {
			s.env[name] = value
		}
	}
	s.asciiOnly = s.hasASCIILocale()
	s.placeholders.lookUp = s.placeholderValue
	return s, nil
}

func (s *resolution) launchProperties(class []byte) {
	s.model.Launcher = LauncherNew
	if s.classic {
		s.model.Launcher = LauncherClassic
	}
	s.findHome()
	s.readConfig()
	if loaderPath, ok := s.setting("loader.path"); ok {
		s.model.LoaderPath, s.model.Overridden = loaderPath, s.settings("loader.path")[1:]
		s.addLoaderPath(loaderPath.Value)
	}
	s.addBootInf(readsIndex(class))
	if custom, ok := s.setting("loader.classLoader"); ok {
		s.report(notModelled, "", "loader.classLoader wraps the class path in %s, which may load from elsewhere", custom.Value)
	}
}

// launchOther handles a main class that is not PropertiesLauncher.
func (s *resolution) launchOther(mainClass string, class []byte) {
	s.model.Home = s.files.dir
	s.model.Overridden = s.outerSettings("loader.path")
	name := strings.ReplaceAll(mainClass, "/", ".")
	switch {
	case s.command.isModule:
		name = s.command.main
		s.report(notModelled, "", "%s is started as a module, and the module path is not read", name)
	case class == nil:
		s.report(notModelled, "", "the main class %s is not on the class path", name)
	case isLauncher(mainClass, "JarLauncher"):
		s.addBootInf(true)
	case isLauncher(mainClass, "WarLauncher") || bytes.Contains(class, []byte(classicPackage)):
		s.report(notModelled, s.application.Path, "what the launcher %s adds to the class path is unknown", name)
		return
	}
	if len(s.model.Overridden) > 0 {
		s.report(ignoredLoaderPath, s.application.Path, "loader.path is set but does nothing, because %s is not PropertiesLauncher", name)
	}
}

// spend counts steps, and reports whether the work may go on.
func (s *resolution) spend(steps int) bool {
	if s.steps <= maxSteps && s.steps+steps > maxSteps {
		s.report(tooLarge, "", "the class path is cut short, because it leads to too many files")
	}
	s.steps += steps
	return s.steps <= maxSteps
}

// readInput reads a file whose change would change the model.
func (s *resolution) readInput(name string, limit int64) ([]byte, error) {
	data, err := s.files.read(s.files.stat(name), limit)
	if err == nil {
		s.noteInput(name)
	}
	return data, err
}

func (s *resolution) noteInput(name string) {
	if !slices.Contains(s.model.Inputs, name) {
		s.model.Inputs = append(s.model.Inputs, name)
	}
}
