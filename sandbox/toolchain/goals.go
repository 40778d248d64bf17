package toolchain

// Goal is what a build tool is asked to do.
type Goal string

// The goals.
const (
	Generate Goal = "generate"
	Compile  Goal = "compile"
	Test     Goal = "test"
	// Package builds the jars afresh, and runs no test.
	Package Goal = "package"
	// PackageWithTests runs the tests too, and fails if they do.
	PackageWithTests Goal = "package with tests"
	// PackageDespiteTests builds the jars even if tests fail.
	PackageDespiteTests Goal = "package despite tests"
	// Provision runs a whole build, since plugins fetch part of what they need only as they run.
	Provision Goal = "provision"
	// Fetch provisions a workspace that cannot be written.
	Fetch Goal = "fetch"
)

// RunsTests tells whether the goal needs mock=true.
func (g Goal) RunsTests() bool {
	return g == Test || g == PackageWithTests || g == PackageDespiteTests || g == Provision
}

// mavenGoals are the last arguments of Maven for each goal.
var mavenGoals = map[Goal][]string{
	Generate:            {"generate-sources"},
	Test:                {"test", "-Dmock=true"},
	Package:             {"clean", "package", "-DskipTests"},
	PackageWithTests:    {"clean", "package", "-Dmock=true"},
	PackageDespiteTests: {"clean", "package", "-Dmock=true", "-Dmaven.test.failure.ignore"},
	Provision:           {"clean", "package", "-Dmock=true", "-Dmaven.test.failure.ignore", "-Dmaven.compiler.failOnError=false"},
	Fetch:               {"dependency:go-offline"},
}

// gradleGoals keep a daemon only for compiles. Gradle has no phase that generates, and does so on the way to the classes.
var gradleGoals = map[Goal][]string{
	Generate:            {"--no-daemon", "classes"},
	Compile:             {"--daemon", "oodrelClasses"},
	Test:                {"--no-daemon", "--no-build-cache", "--continue", "oodrelTests", "test"},
	Package:             {"--no-daemon", "--no-build-cache", "clean", "assemble"},
	PackageWithTests:    {"--no-daemon", "--no-build-cache", "--continue", "clean", "assemble", "oodrelTests", "test"},
	PackageDespiteTests: {"--no-daemon", "--no-build-cache", "-Doodrel.ignoreFailures", "clean", "assemble", "oodrelTests", "test"},
	Provision:           {"--no-daemon", "--no-build-cache", "-Doodrel.ignoreFailures", "--continue", "oodrelFetch", "clean", "assemble", "oodrelTests", "test"},
	Fetch:               {"--no-daemon", "oodrelFetch", "oodrelClasses"},
}
