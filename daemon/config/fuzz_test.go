package config

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// FuzzParse holds the loader to what the daemon relies on without looking again.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		readFile(f, samplePath), minimal, minimal + "---\n", minimal + "tokens: [~]\n", "apps: {a: ~}",
		"apps: {a: &base {home: a, strategy: swap}, b: {<<: *base, home: b}}",
		"apps: {a: {home: a, service: {start: [a], stop: [b], port: 1}, log: {max_size: 1.5 MiB}}}",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		config, problems := parse(source, "/etc/oodrel")
		if len(problems) > 0 {
			require.NotContains(t, problems, "")
			return
		}
		require.True(t, filepath.IsAbs(config.StateDir))
		require.Positive(t, config.CheckInterval)
		require.NotEmpty(t, config.Apps)
		for _, token := range config.Tokens {
			require.True(t, filepath.IsAbs(token.SecretFile))
			require.NotEmpty(t, token.Scopes)
		}
		for name, app := range config.Apps {
			require.True(t, filepath.IsLocal(name) && filepath.Base(name) == name, "the app %q names a directory of the state", name)
			require.True(t, filepath.IsAbs(app.Home))
			require.Equal(t, filepath.Base(app.Jar), app.Jar)
			require.Positive(t, app.Keep)
			require.Positive(t, app.Health.Timeout)
			require.True(t, app.Run == nil || app.Service == nil)
			require.True(t, app.Strategy == Swap || app.Port() > 0)
			if app.Service != nil {
				require.NotEmpty(t, app.Service.Start)
				require.NotEmpty(t, app.Service.Stop)
			}
		}
	})
}

func FuzzProject(f *testing.F) {
	for _, seed := range []string{"", "build: [gradle, jar]\njars: ['build/libs/*.jar']", "generate: []", "jars: [../x]", "test: {a: b}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if project, problems := parseProject(source); problems == nil {
			require.True(t, project.Build == nil || project.Build[0] != "")
			require.NotContains(t, project.Jars, "..")
		}
	})
}

func FuzzSalvage(f *testing.F) {
	f.Add("state_dir: state\napps: [")
	f.Add("state_dir: [\n")
	f.Fuzz(func(t *testing.T, source string) {
		path := writeFile(t, t.TempDir(), source)
		salvaged := Salvage(path)
		if loaded, err := Load(path); err == nil {
			require.Equal(t, loaded.StateDir, salvaged.StateDir)
		}
	})
}
