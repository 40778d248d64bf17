package toolchain

import (
	"os"
	"slices"
)

// Kind is a build tool, by the name that people use.
type Kind string

// The kinds.
const (
	Maven  Kind = "Maven"
	Gradle Kind = "Gradle"
)

// KindOf returns the tool that builds a workspace, or "". A pom comes first.
func KindOf(root *os.Root) Kind {
	has := func(name string) bool {
		_, err := root.Lstat(name)
		return err == nil
	}
	switch {
	case has("pom.xml"):
		return Maven
	case slices.ContainsFunc([]string{"settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"}, has):
		return Gradle
	}
	return ""
}

// BuildTool is an installation of Maven or Gradle, with its home as a build sees it.
type BuildTool struct {
	Kind          Kind
	Home, Version string
}

// Installed returns those of the homes that hold a tool of this kind.
func (k Kind) Installed(homes ...string) (found []BuildTool) {
	inspect := inspectMaven
	if k == Gradle {
		inspect = inspectGradle
	}
	for _, home := range homes {
		if version, err := inspect(home); home != "" && err == nil {
			found = append(found, BuildTool{k, home, version})
		}
	}
	return found
}

// Program returns the program and the arguments that lead it to the relay, or keep it offline.
func (t BuildTool) Program(online bool) []string {
	if t.Kind == Gradle {
		return gradleArgs(t.Home, online)
	}
	return MavenArgs(Tools{Maven: t.Home}, online)
}

// Command returns the command for a goal. Gradle takes a task's options, such as --tests, only after the task.
func (t BuildTool) Command(goal Goal, online bool, args []string) []string {
	if t.Kind == Gradle {
		return slices.Concat(t.Program(online), gradleGoals[goal], args)
	}
	return slices.Concat(t.Program(online), args, mavenGoals[goal])
}
