package selfcheck

import (
	"fmt"
	"slices"

	"oodrel/internal/digest"
	"oodrel/internal/fault"
	"oodrel/loader"
)

// isClassesJar knows the jar from which a flat start takes the application's own classes.
func (v *view) isClassesJar(name string) bool {
	return v.model.Launcher == loader.LauncherFlat && name == v.model.Application+loader.ClassesSuffix
}

// classesFindings compares that jar with what the application jar gives, whose own digest is proved like any other.
func (v *view) classesFindings() ([]fault.Finding, error) {
	classes := slices.IndexFunc(v.jars, func(j *jar) bool { return v.isClassesJar(j.Path) })
	application := slices.IndexFunc(v.jars, func(j *jar) bool { return j.Path == v.model.Application })
	if classes < 0 || application < 0 {
		return nil, nil
	}
	made, source := v.jars[classes], v.jars[application]
	if made.drifted() || source.drifted() || source.running() == nil {
		return nil, nil
	}
	if v.memory.classes == "" {
		sum, err := classesDigest(source.running())
		if err != nil {
			return nil, fmt.Errorf("%s: %w", source.Path, err)
		}
		v.memory.classes = sum
	}
	if made.sha256() == v.memory.classes {
		return nil, nil
	}
	return []fault.Finding{wrongBytes.at(made.Path, v.restartHint(),
		"%s has digest %s, but the classes in the application jar give %s", made.name(), digest.Short(made.sha256()), digest.Short(v.memory.classes))}, nil
}

func classesDigest(application *file) (string, error) {
	opened, err := application.open()
	if err != nil {
		return "", err
	}
	defer opened.Close()
	jar, err := loader.ClassesJar(opened, application.stamp.Size)
	return digest.Bytes(jar), err
}
