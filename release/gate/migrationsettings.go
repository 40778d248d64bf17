package gate

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"oodrel/internal/lazy"
	"oodrel/release/properties"
	"oodrel/release/wiring"
)

const activeProfiles = "spring.profiles.active"

var (
	namesProfiles = lazy.Regexp(`(?i)^spring[._]profiles[._]`)
	profileFile   = lazy.Regexp(`^(?:application|bootstrap)-(.+)\.\w+$`)
	plainProfiles = lazy.Regexp(`^[\pL\pN_., -]*$`)
)

// toolSettings are the properties that may reach Flyway and Liquibase in one release.
type toolSettings struct {
	*properties.Set
	// certain has those that no profile keeps from being read.
	certain *properties.Set
	path    *classPath
}

// toolSettingsOf leaves out the profiles that are known not to be active, since most applications migrate otherwise in their tests.
func (r *review) toolSettingsOf(c *classPath) toolSettings {
	all := r.propertiesOf(c)
	sources, seen := append(c.shippedProperties(), r.host().Properties...), map[string]bool{}
	profiles := make([]string, len(sources))
	for _, j := range c.jars {
		found := c.contentsOf(j).sources
		for _, name := range filter(slices.Sorted(maps.Keys(found)), func(name string) bool { return !seen[name] }) {
			seen[name] = true
			for _, source := range found[name] {
				sources, profiles = append(sources, source), append(profiles, profileOf(name, source))
			}
		}
	}
	possible, known := possibleProfiles(sources, r.host().Properties)
	known = known && toolSettings{Set: all, path: c}.whyUnknown() == ""
	var kept []properties.Source
	for i, source := range sources {
		if !known || profiles[i] == "" || slices.Contains(possible, profiles[i]) {
			kept = append(kept, source)
		}
	}
	set := properties.Join(kept, all.Unknown)
	set.Imports = all.Imports
	return toolSettings{set, properties.Join(filter(kept, func(source properties.Source) bool { return source.Always }), ""), c}
}

// whyUnknown says why there may be further properties, or returns "".
func (s toolSettings) whyUnknown() string {
	if doer := s.path.classThat(wiring.SetsProperties); doer != "" {
		return doer + " sets properties in code"
	}
	return cmp.Or(s.Imports, s.Unknown)
}

// profileOf names the one profile without which Spring does not read a source, or returns "".
func profileOf(file string, source properties.Source) string {
	if source.Extra != "" {
		return ""
	}
	if match := profileFile().FindStringSubmatch(path.Base(file)); match != nil {
		return match[1]
	}
	profile := strings.TrimSpace(cmp.Or(source.Values["spring.config.activate.on-profile"], source.Values["spring.profiles"]))
	// In a file of properties, the key may belong to one document of several.
	if path.Ext(file) == ".properties" || strings.ContainsAny(profile, "!&|,$") {
		return ""
	}
	return profile
}

// possibleProfiles lists all that are activated, included or grouped anywhere. The host's choice of active ones replaces the release's.
func possibleProfiles(sources, host []properties.Source) (possible []string, known bool) {
	chosen := properties.Join(filter(host, func(source properties.Source) bool { return source.Always }), "").Has(activeProfiles)
	listed := strings.Join(append(properties.Join(host, "").Values(activeProfiles), "default"), ",")
	for _, source := range sources {
		for name, value := range source.Values {
			if namesProfiles().MatchString(name) && (!chosen || name != activeProfiles) {
				listed += "," + value
			}
		}
	}
	return strings.Split(strings.ReplaceAll(listed, " ", ""), ","), plainProfiles().MatchString(listed)
}

// whyOff says why a migration tool may not run as it does by default, or returns "".
func (s toolSettings) whyOff(tool string, defaults map[string]string) string {
	if s.Imports != "" {
		return s.Imports
	}
	for _, name := range append(slices.Sorted(maps.Keys(defaults)), "enabled") {
		property := "spring." + tool + "." + name
		if s.MayDiffer(property, cmp.Or(defaults[name], "true")) || s.Has(property+"[0]") {
			return property + " is set"
		}
	}
	if doer := s.path.classThat(wiring.RunsMigrations); doer != "" {
		return doer + " sets the migrations up in code"
	}
	return ""
}

// flywayDirectories returns those that Flyway reads under every profile, and whether it may read others too.
func (s toolSettings) flywayDirectories() (dirs []string, others bool) {
	const property = "spring.flyway.locations"
	lists := slices.Clone(s.Values(property))
	for _, first := range s.Values(property + "[0]") {
		if !slices.ContainsFunc(lists, func(list string) bool { return strings.HasPrefix(list, first) }) {
			lists, others = append(lists, first), true
		}
	}
	if !s.certain.HasBelow(property) {
		lists = append(lists, "db/migration")
	}
	var choices [][]string
	for _, list := range lists {
		var choice []string
		for location := range strings.SplitSeq(list, ",") {
			dir := strings.TrimPrefix(strings.TrimSpace(location), "classpath:")
			if dir == "" || strings.ContainsAny(dir, ":{*") || strings.Contains(list, "${") {
				others = true
			} else {
				choice = append(choice, strings.Trim(dir, "/")+"/")
			}
		}
		choices = append(choices, choice)
	}
	all := slices.Concat(choices...)
	dirs = filter(all, func(dir string) bool {
		return !slices.ContainsFunc(choices, func(choice []string) bool { return !liesIn(dir, choice) })
	})
	return dirs, others || len(dirs) < len(all)
}

func liesIn(name string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return strings.HasPrefix(name, dir) })
}
