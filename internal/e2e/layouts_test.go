package e2e

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

// layout is a way to install the light application. Its files hold one version of tax.
type layout struct {
	name, line string
	files      func(t *testing.T, version string) map[string][]byte
}

func thinLayout(jar, libDir string, more ...fixture.Entry) func(*testing.T, string) map[string][]byte {
	return func(t *testing.T, version string) map[string][]byte {
		return map[string][]byte{
			jar:                                 fixture.Zip(t, fixture.WithDirectories(append(fixture.Unzip(t, fixture.AppJar(t)), more...))...),
			libDir + "/tax-" + version + ".jar": fixture.BizJar(t, "tax", version),
		}
	}
}

func layouts() []layout {
	fat := func(t *testing.T, version string) map[string][]byte {
		return map[string][]byte{"light.jar": fixture.FatLight(t, version)}
	}
	properties := fixture.Entry{Name: "BOOT-INF/classes/loader.properties", Data: []byte("loader.path=resources,libs\n")}
	return []layout{
		{"a fat jar", "java OPTIONS -jar light.jar", fat},
		{"a fat jar, from the root", "env -C / java OPTIONS -jar $PWD/light.jar", fat},
		{"the jar inside lib", "java OPTIONS -Dloader.path=lib -jar lib/light-1.jar", thinLayout("lib/light-1.jar", "lib")},
		{"libs", "java OPTIONS -Dloader.path=libs/ -jar light.jar", thinLayout("light.jar", "libs")},
		{
			"target and plugins", "env -C bin java OPTIONS -Dloader.path=$PWD/plugins,$PWD/plugins/health -jar $PWD/target/light.jar",
			thinLayout("target/light.jar", "plugins"),
		},
		{
			"the launcher by name", "java -cp resources:light.jar OPTIONS -Dloader.path=lib org.springframework.boot.loader.launch.PropertiesLauncher --one",
			func(t *testing.T, version string) map[string][]byte {
				return map[string][]byte{"light.jar": fixture.Fat(t, fixture.AppJar(t)), "lib/tax-" + version + ".jar": fixture.BizJar(t, "tax", version)}
			},
		},
		{"loader.properties in the jar", "java OPTIONS -jar light.jar", thinLayout("light.jar", "libs", properties)},
	}
}

func writeAll(t *testing.T, dir string, files map[string][]byte) {
	for name, data := range files {
		fixture.WriteFile(t, filepath.Join(dir, name), data)
	}
}

func TestEachLayoutIsAdoptedReleasedAndEjected(t *testing.T) {
	t.Parallel()
	for _, layout := range layouts() {
		t.Run(layout.name, func(t *testing.T) {
			t.Parallel()
			h := rig.New(t)
			require.NoError(t, os.Remove(h.Config))
			h.Env = []string{"SYSTEMD_UNIT_PATH=" + h.Dir + "/units"}
			original, next := layout.files(t, "1.0"), layout.files(t, "2.0")
			writeAll(t, h.Home, original)
			writeAll(t, h.Home, map[string][]byte{"bin/.keep": nil, "resources/.keep": nil})
			line := strings.Replace(layout.line, "OPTIONS", fmt.Sprint(strings.Join(fixture.QuickJVM, " "), " -Dserver.port=", h.Port), 1)
			pid := startByHand(h, line).Process.Pid
			seen := func() []string { return []string{h.Get("/args").Body, h.Get("/property/user.dir").Body} }
			plainly := seen()

			app, _ := initialised(h, "--pid", strconv.Itoa(pid))
			assert.Equal(t, h.Home, app.Home)
			assert.Contains(t, h.OK("adopt", "v1"), "becomes a link")
			assert.Equal(t, pid, h.Status().PID)
			h.Fails(fault.Refused, "cannot_describe", "init", "--dry-run", "--pid", strconv.Itoa(pid))

			writeAll(t, h.Dir+"/next", next)
			if len(next) == 1 {
				h.OK("deploy", "v2", "--boot-jar", h.Dir+"/next/light.jar")
			} else {
				h.OK("deploy", "v2", "--dir", h.Dir+"/next")
				h.OK("deploy", "v3", "--biz", h.Jar("audit", "1.0"))
				h.Serves("audit", "1.0")
			}
			h.Serves("tax", "2.0")
			assert.Equal(t, plainly, seen())
			assert.Empty(t, fault.Errors(rig.JSON[api.Report](h, 0, "check").Findings))
			h.OK("verify")
			h.OK("rollback", "v1")
			h.Serves("tax", "1.0")

			h.OK("eject")
			h.OK("stop")
			require.NoError(t, os.RemoveAll(h.State))
			for name, data := range original {
				assert.True(t, bytes.Equal(data, fixture.ReadFile(t, filepath.Join(h.Home, name))), name)
			}
			startByHand(h, line)
		})
	}
}
