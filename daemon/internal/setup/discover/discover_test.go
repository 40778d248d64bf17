package discover

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
)

func TestServiceOf(t *testing.T) {
	for cgroups, want := range map[string]string{
		"0::/system.slice/finance.service\n":                                     "finance.service",
		"0::/system.slice/system-app.slice/app@eu.service/payload\n":             "app@eu.service",
		"4:memory:/\n1:name=systemd:/system.slice/finance.service\n":             "finance.service",
		"0::/user.slice/user-1000.slice/session-3.scope\n":                       "",
		"0::/user.slice/user-1000.slice/user@1000.service/app.slice/a.service\n": "",
	} {
		assert.Equal(t, want, serviceOf(cgroups), cgroups)
	}
}

func TestSettingsComeStrongestFirst(t *testing.T) {
	s := settings{env: map[string]string{"PORT": "9000"}, names: map[string]bool{}}
	require.NoError(t, s.addFile("config/application.yml", "server:\n  port: ${PORT:1}\nmanagement.server:\n  port: ${ADMIN:9001}\n---\nserver.port: 2\n"))
	require.NoError(t, s.addFile("application.properties", "server.port=3\r\nserver.servlet.context-path = /财务\r\n"))
	assert.Equal(t, "9000", s.get("server.port"))
	assert.Equal(t, "9001", s.get("management.server.port"))
	assert.Subset(t, s.names, map[string]bool{"port": true, "admin": true})
}

func FuzzSettingsAndControlGroups(f *testing.F) {
	for _, seed := range []string{"server: {port: 1}", "a: &x [*x]", "server.port=${A:${B}}", "0::/a.service"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		s := settings{names: map[string]bool{}}
		for _, name := range configNames {
			if s.addFile(name, content) == nil {
				s.get("server.port")
			}
		}
		if name := serviceOf(content); name != "" {
			assert.True(t, strings.HasSuffix(name, ".service") && !strings.Contains(name, "/"))
		}
	})
}

func TestOnlyOodrelsOwnAgentIsLeftOut(t *testing.T) {
	foreign := filepath.Join(t.TempDir(), "runtime.jar")
	fixture.WriteFile(t, foreign, fixture.Jar(t, "apm:runtime:1"))
	kept := "-Xss1m  -javaagent:/opt/apm.jar -javaagent:" + foreign
	assert.Equal(t, kept, new(installation).withoutOwnAgent("-javaagent:"+t.TempDir()+"/runtime.jar=ports,work "+kept))
}
