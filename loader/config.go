package loader

import (
	"maps"
	"slices"
	"strings"
)

// configFile is loader.properties, or the file that takes its place.
type configFile struct {
	values map[string]string
	origin string
	// promoted is set once loader.system has turned the values into system properties.
	promoted bool
}

// readConfig reads the first properties file that exists. The later ones are not merged in.
func (s *resolution) readConfig() {
	for _, location := range s.configLocations() {
		if !s.spend(1) {
			return
		}
		data, origin, err := s.fetchConfig(location)
		if origin == "" || absent(err) {
			continue
		}
		if err != nil {
			s.report(unreadable, origin, "the settings in %s are unknown: %v", origin, err)
		} else if values, err := ParseProperties(data); err != nil {
			s.report(malformedProperties, origin, "the launcher stops at %s: %v", origin, err)
		} else {
			s.useConfig(values, origin)
		}
		return
	}
}

func (s *resolution) configLocations() []string {
	if location, ok := s.setting("loader.config.location"); ok {
		return []string{location.Value}
	}
	names := "loader"
	if name, ok := s.setting("loader.config.name"); ok {
		names = name.Value
	}
	home := s.writtenHome
	if s.classic {
		home = s.homeSetting() // Asked a second time, when the home's own manifest has a say.
	}
	var locations []string
	for _, name := range javaSplit(names) {
		name += ".properties"
		locations = append(locations, "file:"+home+"/"+name, "classpath:"+name, "classpath:"+bootClasses+name)
	}
	return locations
}

// fetchConfig returns no origin for a location that holds nothing to read.
func (s *resolution) fetchConfig(location string) (data []byte, origin string, err error) {
	if name, ok := strings.CutPrefix(location, "classpath:"); ok {
		return s.fetchResource(strings.TrimLeft(name, "/"))
	}
	location, ok := s.decodeURL(location)
	if !ok || location == "" {
		return nil, "", nil
	}
	if scheme, _, remote := strings.Cut(location, "://"); remote {
		// The URL may hold a password, so it is not repeated.
		s.report(notModelled, "", "loader.config.location is a URL (%s), which is not fetched; the file there may set loader.path", scheme)
		return nil, "", nil
	}
	origin = s.files.absolute(location)
	data, err = s.readInput(origin, maxTextBytes)
	return data, origin, err
}

// fetchResource searches the JVM's own class path, which is all that is listed so far.
func (s *resolution) fetchResource(name string) (data []byte, origin string, err error) {
	for _, entry := range s.model.ClassPath {
		if entry.Problem != "" || !s.spend(1) {
			continue
		}
		data, origin, err = s.resource(entry, name)
		if !absent(err) {
			if entry.Dir {
				s.noteInput(origin)
			}
			return data, origin, err
		}
	}
	return nil, "", nil
}

func (s *resolution) useConfig(values map[string]string, origin string) {
	s.config = configFile{values: values, origin: origin}
	// The launcher fills in every value now, so a circle in an unrelated one stops it too.
	filled := make(map[string]string, len(values))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		filled[name] = s.fill(name, values[name])
	}
	s.config.values = filled
	system, _ := s.setting("loader.system")
	if system.Value == "true" || !s.classic && strings.EqualFold(system.Value, "true") {
		s.config.promoted = true
		for name, value := range filled {
			s.command.properties[name] = append(s.command.properties[name], Setting{value, SourcePropertiesFile, origin})
		}
	}
}
