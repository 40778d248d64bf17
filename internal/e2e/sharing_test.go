package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
	"oodrel/loader"
)

func mapsArchive(h *rig.Host) bool {
	return strings.Contains(string(fixture.ReadFile(h.T, fmt.Sprintf("/proc/%d/maps", h.Status().PID))), "/platform.jsa")
}

func TestClassSharing(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	configure := func(keys string, options ...string) {
		h.Configure("strategy: restart", "keep: 1", h.RunSection(keys, options...))
	}
	logged := func(text string) { assert.Contains(t, h.OK("logs", "-n", "1000"), "class sharing: "+text) }
	crash := func(version string) {
		h.Kill(h.JVMs()...)
		h.AwaitServing("tax", version)
	}
	checked := func() api.Report {
		report := rig.JSON[api.Report](h, 0, "check")
		require.Empty(t, report.Findings)
		return report
	}

	configure("class_sharing: true")
	earlier := h.AppPath("sharing", "0123-ABCDEFGH", "89abcdef.jsa")
	h.OK("deploy", "v1", "--dir", h.LightTree())
	fixture.WriteFile(t, earlier, nil)
	assert.Equal(t, loader.LauncherFlat, checked().Launcher)
	archive := h.AwaitArchive()
	assert.NotContains(t, h.OK("logs", "-n", "1000"), " uses ")

	// The archive outlasts the tree that it was made from.
	h.OK("deploy", "v2", "--biz", h.Jar("tax", "2.0"))
	h.OK("deploy", "v3", "--biz", h.Jar("tax", "3.0"))
	h.OK("prune")
	require.NoDirExists(t, h.AppPath("releases", "v1"))
	assert.NoFileExists(t, earlier)
	logged(fmt.Sprintf("pid %d uses %s", h.Status().PID, archive))
	crash("3.0")
	require.True(t, mapsArchive(h))
	checked()

	whole := fixture.ReadFile(t, archive)
	require.NoError(t, os.Remove(archive))
	fixture.WriteFile(t, archive, slices.Concat(whole[:len(whole)/4], make([]byte, len(whole)/2), whole[len(whole)/4+len(whole)/2:]))
	crash("3.0")
	require.False(t, mapsArchive(h))
	h.OK("restart")
	assert.Contains(t, h.OK("logs", "-n", "1000"), "did not take "+archive)
	assert.NoFileExists(t, archive)

	// A restart by the keeper is unchecked, so the self-check has to tell.
	classes, err := filepath.Glob(h.Home + "/.oodrel-*" + loader.ClassesSuffix)
	require.NoError(t, err)
	require.Len(t, classes, 1)
	overwrite(t, classes[0], append(fixture.ReadFile(t, classes[0]), 0))
	crash("3.0")
	assert.Contains(t, h.Run("check").Stdout, "the classes in the application jar give")
	h.OK("restart")
	checked()

	configure("class_sharing: true", "--patch-module=java.sql=absent")
	h.OK("restart")
	fixture.Eventually(t, "the dump has failed", func() bool { return strings.Contains(h.OK("logs"), "no archive was made: java -Xshare:dump") })

	fixture.WriteFile(t, h.Home+"/loader.properties", []byte("loader.args=first"))
	h.OK("restart")
	logged("not used: loader.args is set")
	assert.Equal(t, "first", strings.TrimSpace(h.Get("/args").Body))

	configure("")
	h.OK("restart")
	assert.NoDirExists(t, filepath.Dir(archive))
}

// Until it had an archive, the released version started a JVM from a jar in the directory of archives.
func TestAFailedDeployGoesBackToTheReleasedVersionsSharing(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	h.Program = fixture.Released(t, releasedCommit)
	h.Configure("strategy: restart", h.RunSection("class_sharing: true"))
	h.OK("deploy", "v1", "--dir", h.LightTree())

	h.Program = ""
	h.Configure("strategy: restart", h.RunSection("class_sharing: true", "-Dchanged=true"))
	h.Fails(fault.RolledBack, "activation_failed", "deploy", "v2", "--biz", h.Jar("tax", "2.0", "crash"))
	h.AwaitServing("tax", "1.0")
}

func TestClassSharingKeepsWhatSpringSees(t *testing.T) {
	onlyWithAllStacks(t)
	t.Parallel()
	for i, stack := range []stack{
		{fixture.Boot, "17", fixture.Tomcat, false, false},
		{fixture.Boot2, "17", fixture.Tomcat, false, true},
		{fixture.Boot4, "25", fixture.Tomcat, false, true},
	} {
		t.Run(stack.String(), func(t *testing.T) {
			if i > 0 {
				onlyWithAllStacks(t)
			}
			s, _ := stack.newShop(t)
			shareUnderBlueGreen(t, s)
		})
	}
}

func shareUnderBlueGreen(t *testing.T, s *rig.Shop) {
	s.RunKeys = "class_sharing: true, "
	s.App.Edits = []string{"SpringApplication.run(", `System.out.println("root " + Shop.class.getResource("/")); SpringApplication.run(`}
	s.Set("server.address=127.0.0.1")
	s.Use("strategy: bluegreen")
	s.OK("deploy", "v1", "--dir", s.Tree())
	s.AwaitArchive()
	assert.NotContains(t, s.OK("logs", "-n", "1000"), "left out of the archive")

	// The hand-over and the inventory rest on classes that the runtime changes as they come from the archive.
	s.OK("deploy", "v2", "--biz", s.Tax("2.0"))
	s.Serves("2.0")
	require.True(t, mapsArchive(s.Host))
	assert.Contains(t, s.OK("logs", "-n", "1000"), "root file:"+s.AppPath("releases", "v2", "lib")+"/\n")
	assert.Contains(t, s.OK("logs", "-n", "1000"), "("+s.Home+"/.oodrel-", "Spring names the source that ApplicationHome goes by")
	report := rig.JSON[api.Report](s.Host, 0, "check")
	assert.Empty(t, report.Findings)
	assert.Equal(t, []string{s.State + "/runtime.jar"}, report.OtherJars)
	beans := map[string][]string{}
	for _, jar := range report.Spring.Jars {
		assert.NotContains(t, jar.Path, "/sharing/")
		beans[filepath.Base(jar.Path)] = jar.Beans
	}
	assert.NotEmpty(t, beans["tax-2.0.jar"])
	assert.Contains(t, beans[filepath.Base(report.ClassPath[0].Path)], "shop")

	failure := s.Fails(fault.RolledBack, "activation_failed", "deploy", "v3", "--biz", s.Tax("3.0", "fail=bean"))
	assert.Contains(t, failure.Message, "in tax-3.0.jar")
}
