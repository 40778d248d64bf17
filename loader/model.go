package loader

import "oodrel/internal/fault"

// Launch is how a JVM is, or would be, started.
type Launch struct {
	// Args is the argument vector of java, with the program's name first.
	Args []string
	// Env holds NAME=value pairs.
	Env []string
	// Dir is the working directory as the JVM sees it.
	Dir string
	// Root is where the JVM's "/" can be reached, such as /proc/PID/root, or "" for our own.
	// Every path is resolved inside it, the targets of absolute links too.
	Root string
}

// Source is the kind of place that a setting comes from.
type Source string

// The sources, from strongest to weakest.
const (
	SourceSystemProperty Source = "system-property"
	SourceEnvironment    Source = "environment"
	SourcePropertiesFile Source = "properties-file"
	SourceManifest       Source = "manifest"
	SourceNone           Source = "none"
)

// Setting is one value of a launcher setting.
type Setting struct {
	Value  string `json:"value"`
	Source Source `json:"source"`
	// Origin is "command line", the name of a variable or the path of a file.
	Origin string `json:"origin"`
}

// Launcher is the generation of PropertiesLauncher that starts the application.
type Launcher string

// The launchers.
const (
	LauncherClassic Launcher = "classic" // Spring Boot up to 3.1
	LauncherNew     Launcher = "new"     // Spring Boot 3.2 and later
	LauncherFlat    Launcher = "flat"    // none, but a class path that Flatten has made of what it would load
	LauncherNone    Launcher = "none"    // another main class, for which loader.path does nothing
)

// Entry is one place that classes are looked for in.
type Entry struct {
	// Path is absolute, and as the JVM names it.
	Path string
	// Real is Path with its links resolved, as the JVM sees it. It is "" for a dangling link.
	Real string
	// Nested is the entry inside the archive at Path, or "".
	Nested string
	// Dir is set for a directory of classes, on disk or nested.
	Dir bool
	// System is set for the JVM's own class path, which is searched before the launcher's.
	System bool
	// Unpacked is set for a nested jar that the launcher copies to a temporary directory.
	Unpacked bool
	// From is the loader.path entry, the path of the jar whose Class-Path pulled this in, or the
	// option -javaagent or -Xbootclasspath/a. It is "" for -jar, -cp and BOOT-INF.
	From     string
	Identity Identity
	// Problem says why the JVM skips the entry, or is "".
	Problem string
}

// The problems of an entry.
const (
	ProblemCorrupt  = "corrupt"
	ProblemDangling = "dangling"
	// ProblemLocale is a name outside ASCII under a locale that has only ASCII.
	ProblemLocale = "locale"
)

// Model is what a launch leads to.
type Model struct {
	Launcher Launcher
	// Application is the jar or the exploded directory that holds the main class.
	Application string
	// Home is what relative loader.path entries are resolved against.
	Home string
	// Properties are the system properties that options and loader.system set.
	Properties map[string]string
	// LoaderPath is the value that won, with its placeholders filled in.
	LoaderPath Setting
	// Overridden are the values of loader.path that lost, strongest first and as written.
	Overridden []Setting
	// ClassPath is in the order of the search. It starts with the application jar itself.
	ClassPath []Entry
	// Inputs are the argument, properties, manifest and index files outside jars that were read.
	// They can change after the start, and the model with them.
	Inputs   []string
	Findings []fault.Finding
}
