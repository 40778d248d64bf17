package config

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/text"
)

// ProjectFile is where a workspace says how it is built. It is the build's own, so it grants nothing.
const ProjectFile = ".oodrel.yaml"

// Project is that file.
type Project struct {
	Generate  []string `yaml:"generate"`
	Build     []string `yaml:"build"`
	Test      []string `yaml:"test"`
	Provision []string `yaml:"provision"`
	Jars      []string `yaml:"jars"`
	Sources   []string `yaml:"sources"`
	ClassPath []string `yaml:"class_path"`
	Options   []string `yaml:"javac_options"`
	// AgainstRelease has its builds see the code of the app that the workspace is bound to.
	AgainstRelease bool `yaml:"against_release"`
	// DevArgs are given to the development instance of the application.
	DevArgs []string `yaml:"dev_args"`
}

// LoadProject reads a workspace's file, if it has one.
func LoadProject(root *os.Root) (project Project, err error) {
	file, err := root.OpenFile(ProjectFile, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return project, nil
	}
	var source string
	if err == nil {
		defer file.Close()
		if info, _ := file.Stat(); info == nil || !info.Mode().IsRegular() {
			err = errors.New("it is not a regular file")
		} else {
			source, err = text.Read(file)
		}
	}
	var problems []string
	if err != nil {
		problems = []string{err.Error()}
	} else {
		project, problems = parseProject(source)
	}
	if problems != nil {
		return project, fault.New(codes.BadProject, "%s: %.2000s", ProjectFile, strings.Join(problems, "; ")).
			WithHint("correct the file; docs/builds.md lists its keys")
	}
	return project, nil
}

func parseProject(source string) (project Project, problems []string) {
	_, problems = decodeYAML(source, &project)
	if problems != nil {
		return project, problems
	}
	check := checks{problems: &problems}
	for key, command := range map[string][]string{"generate": project.Generate, "build": project.Build, "test": project.Test, "provision": project.Provision} {
		check.require(command == nil || (len(command) > 0 && command[0] != ""), key, "must be a program and its arguments, such as [./gradlew, jar]")
	}
	check.require(len(project.Jars) <= 32, "jars", "has more than 32 patterns")
	for _, pattern := range project.Jars {
		// The daemon matches these, and each such part multiplies its work.
		check.require(len(pattern) <= 200 && !strings.Contains(pattern, "{") && strings.Count(pattern, "**") <= 2, "jars",
			"%.80q is longer than 200 bytes, or has braces or more than two **", pattern)
		check.require(doublestar.ValidatePattern(pattern) && fs.ValidPath(pattern), "jars", "%q is not a pattern such as build/libs/*.jar, without ./ or ../",
			pattern)
	}
	slices.Sort(problems)
	return project, problems
}
