package knowledge

import (
	"maps"
	"slices"

	"oodrel/internal/lazy"
)

var (
	// className needs a package, since a bare name may be a bean's. A method may follow it.
	className = lazy.Regexp(`^\s*((?:[a-z_][\w]*\.)+[\p{Lu}\p{Han}][\pL\pN_$]*(?:\.\p{Lu}\p{Ll}[\pL\pN_$]*)?)` +
		`(?:(?:(?:#|::)\w+|\.[a-z]\w*)(?:\([^()]*\))?)?\s*$`)
	scriptFile = lazy.Regexp(`\.(groovy|js|py|kts|drl|json|xml|ya?ml)\s*$`)
	classKey   = lazy.Regexp(`(?i)(class(es|names?)?|handlers?|executors?|listeners?|delegate|impl|implementation)$`)
	styleKey   = lazy.Regexp(`(?i)css|style|icon`)
)

// missingClasses is certain under a key that is meant for a class. Elsewhere the name may be an event's or a bean's.
func missingClasses(file *File, f *flow, lacks func(class string) bool) (problems []Problem) {
	var visit func(key string, value any)
	visit = func(key string, value any) {
		switch value := value.(type) {
		case map[string]any:
			for _, inner := range slices.Sorted(maps.Keys(value)) {
				visit(inner, value[inner])
			}
		case []any:
			for _, item := range value {
				visit(key, item)
			}
		case string:
			match := className().FindStringSubmatch(value)
			if match != nil && !styleKey().MatchString(key) && !scriptFile().MatchString(value) && lacks(match[1]) {
				p := file.problem(MissingClass, "the flow %s names the class %s, which is missing", f.id, match[1])
				p.Class, p.Doubtful = match[1], !classKey().MatchString(key)
				problems = append(problems, p)
			}
		}
	}
	if lacks != nil {
		visit("", map[string]any(f.settings))
	}
	return problems
}
