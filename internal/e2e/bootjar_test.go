package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/digest"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
	"oodrel/selfcheck"
)

// bytesBelow counts a file with several names once.
func bytesBelow(t testing.TB, dirs ...string) (total int64) {
	seen := map[uint64]bool{}
	for _, dir := range dirs {
		require.NoError(t, filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			info, err := entry.Info()
			if err == nil && !seen[info.Sys().(*syscall.Stat_t).Ino] {
				seen[info.Sys().(*syscall.Stat_t).Ino], total = true, total+info.Size()
			}
			return err
		}))
	}
	return total
}

// requireRuns requires a clean self-check of a JVM that has the very bytes of that jar open.
func requireRuns(h *rig.Host, jar string) {
	h.T.Helper()
	report := rig.JSON[api.Report](h, 0, "check")
	for _, finding := range report.Findings {
		assert.Equal(h.T, fault.SeverityInfo, finding.Severity, finding.Message)
	}
	application := selfcheck.Entry{SHA256: report.ClassPath[0].SHA256, Open: report.ClassPath[0].Open}
	assert.Equal(h.T, selfcheck.Entry{SHA256: digest.Bytes(fixture.ReadFile(h.T, jar)), Open: true}, application)
}

func joinedJars(h *rig.Host) []string {
	names, err := filepath.Glob(h.Home + "/.oodrel-*.jar")
	require.NoError(h.T, err)
	return names
}

func TestABootJarIsSentAndStoredInParts(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, fixture.Boot, fixture.Tomcat)
	shop.Set()
	shop.Use("strategy: bluegreen", "bluegreen: {standby: 0s}")
	shop.Serve()
	first := shop.File("shop 1.0.jar", shop.App.Fat(t, "1.0"))
	rig.Decode[api.Operation](shop.Host, 200, rig.Do(shop.Push("ci", "boot_jar=@"+first, "release=v1", "activate=true")))
	shop.Serves("1.0")
	requireRuns(shop.Host, first)
	shop.OK("prune")

	shop.App.Edits = []string{`"tick "`, `"tock "`}
	second := shop.File("shop-2.0.jar", shop.App.Fat(t, "2.0"))
	size, before := int64(len(fixture.ReadFile(t, second))), bytesBelow(t, shop.State, shop.Home)
	url, sent := shop.CountingRelay()
	load := shop.Load(shop.Way)
	shop.OK("deploy", "v2", "--boot-jar", second, "--host", url, "--token-file", shop.TokenFile("ci"))
	load.End()
	shop.Serves("2.0")
	requireRuns(shop.Host, second)
	fixture.Eventually(t, "only the jar that runs is joined", func() bool { return len(joinedJars(shop.Host)) == 1 })
	shop.OK("prune")
	stored := bytesBelow(t, shop.State, shop.Home) - before
	t.Logf("of %d bytes, %d were sent and %d stored", size, sent.Load(), stored)
	assert.Less(t, sent.Load(), size/20)
	assert.Less(t, stored, size/20)
	diff := shop.OK("diff", "v1", "v2")
	for _, part := range []string{"replaced  shop.Tax", "resource static/version.txt", "tax-2.0.jar"} {
		assert.Contains(t, diff, part)
	}

	assert.Regexp(t, `RUNS.*shop:tax`, shop.OK("where", "shop:tax", "--version", "=2.0"))
	assert.NotContains(t, shop.OK("where", "app"), "in no JVM")

	shop.OK("rollback")
	requireRuns(shop.Host, first)
	shop.Fails(fault.Refused, "rolled_back", "deploy", "--boot-jar", second)
	shop.OK("eject")
	assert.True(t, digest.Bytes(fixture.ReadFile(t, first)) == digest.Bytes(fixture.ReadFile(t, shop.Home+"/app.jar")))
}

func TestABootJarIsReloaded(t *testing.T) {
	t.Parallel()
	for _, stack := range reloadStacks() {
		t.Run(stack.String(), func(t *testing.T) {
			t.Parallel()
			shop, properties := stack.newShop(t, fixture.Actuator)
			shop.Set(append(properties, "management.endpoints.web.exposure.include=health,info")...)
			shop.Use(reload, "lib_dir: none")
			jar := shop.File("shop.jar", shop.App.Fat(t, "1.0"))
			shop.OK("deploy", "1.0", "--boot-jar", jar)
			load := shop.Load(shop.Way)
			serves := func(version, jar string) {
				shop.Serves(version)
				assert.Equal(t, version, shop.Way.Ask("GET /version.txt").Body)
				assert.Equal(t, version, shop.Way.Ask("GET /versions").Body)
				assert.Contains(t, shop.Way.Ask("GET /actuator/info").Body, `"version":"`+version)
				requireRuns(shop.Host, jar)
			}
			shop.Fails(fault.RolledBack, "activation_failed", "deploy", "--boot-jar", shop.File("shop.jar", shop.App.Fat(t, "1.1", "fail=runner")))
			serves("1.0", jar)
			var earlier string
			for _, version := range []string{"2.0", "3.0", "4.0"} {
				earlier, jar = jar, shop.File("shop.jar", shop.App.Fat(t, version))
				reloads(shop, "deploy", version, "--boot-jar", jar)
				serves(version, jar)
			}
			reloads(shop, "rollback")
			serves("3.0", earlier)
			load.End()
			fixture.Eventually(t, "only the JVM's first jar and the one that serves are left", func() bool {
				shop.OK("prune")
				return len(joinedJars(shop.Host)) == 2
			})

			library := fixture.Nested("extra-1.0.jar", fixture.Jar(t, "com.other:extra:1.0"))
			withLibrary := shop.File("shop.jar", fixture.Fat(t, shop.App.Fat(t, "5.0"), library))
			assert.Contains(t, shop.OK("deploy", "--dry-run", "--boot-jar", withLibrary), "the platform layer changes (nested/extra-1.0.jar)")
		})
	}
}

func TestWhatABootJarDoesNotTake(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	h.Configure("strategy: swap")
	jar := h.File("light.jar", fixture.FatLight(t, "1.0"))
	assert.Contains(t, h.OK("gate", "--boot-jar", jar), "gate: ok")
	h.OK("deploy", "v1", "--boot-jar", jar)
	before := h.Releases()

	unread := h.Fails(fault.Refused, "gate_refused", "deploy", "--biz", h.Jar("audit", "1.0"))
	assert.Contains(t, rig.Codes(unread.Findings), "never_read")
	h.Fails(fault.Refused, "part_of_boot_jar", "deploy", "--remove", "tax")
	h.Fails(fault.Refused, "part_of_boot_jar", "rollback", "--jar", "tax")
	h.Fails(fault.Refused, "part_of_boot_jar", "deploy", "--platform", h.File("app.jar", fixture.AppJar(t)))
	assert.Contains(t, h.Fails(fault.Refused, "wrong_layer", "deploy", "--biz", h.File("app.jar", fixture.FatLight(t, "2.0"))).Hint, "--boot-jar")
	h.Fails(fault.Refused, "not_a_boot_jar", "deploy", "--boot-jar", h.Jar("tax", "2.0"))
	h.Fails(fault.Refused, "not_a_boot_jar", "deploy", "--boot-jar", h.AppPath("current", "app.jar"))
	whole := fixture.ReadFile(t, jar)
	h.Fails(fault.Refused, "bad_jar", "deploy", "--boot-jar", h.File("cut.jar", whole[:len(whole)-30]))

	h.Serve()
	shell := "boot_jar_part=@" + h.AppPath("current", "app.jar")
	h.Refused(422, "not_a_boot_jar", rig.Do(h.Push("ci", shell)))
	h.Refused(403, "forbidden", rig.Do(h.Push("tax", "boot_jar=@"+jar)))
	assert.Equal(t, before, h.Releases())

	rebuilt := h.File("light.jar", append(whole, "built again"...))
	assert.EqualValues(t, "unchanged", rig.JSON[api.Operation](h, 0, "deploy", "--boot-jar", rebuilt).Outcome)
}

func TestABootJarInATreeIsTakenAsOne(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	h.Configure("strategy: swap", "lib_dir: none")
	h.OK("deploy", "v1", "--boot-jar", h.File("light.jar", fixture.FatLight(t, "1.0")))
	jar := fixture.FatLight(t, "2.0")
	assembly := h.File("light.zip", fixture.Zip(t, fixture.Entry{Name: "light-2/light.jar", Data: jar}, fixture.Entry{Name: "light-2/README"}))
	assert.Contains(t, h.OK("deploy", "v2", "--dir", assembly), "README is left out: a tree gives only the application jar\n")
	assert.EqualValues(t, "unchanged", rig.JSON[api.Operation](h, 0, "deploy", "--boot-jar", h.File("light.jar", jar)).Outcome)
	assert.Contains(t, h.OK("sbom"), digest.Bytes(jar))
}

func TestABootJarDropsLayersOnlyWhenTold(t *testing.T) {
	t.Parallel()
	h := installed(t)
	h.OK("adopt", "v1")
	jar := h.File("light.jar", fixture.FatLight(t, "2.0"))
	refusal := h.Fails(fault.Refused, "gate_refused", "prepare", "v2", "--boot-jar", jar)
	assert.Contains(t, rig.Codes(refusal.Findings), "never_read")
	h.OK("prepare", "v2", "--boot-jar", jar, "--remove", "lib/")
	assert.NotContains(t, h.OK("show", "v2"), "lib/")
}

func TestABootJarGoesBackOnAFullDisk(t *testing.T) {
	t.Parallel()
	rig.WithPrivateMounts(t, func() {
		h := rig.New(t)
		disk := h.MountSmallDisk()
		h.Home = filepath.Dir(h.State) + "/home"
		require.NoError(t, os.MkdirAll(h.Home, 0o755))
		h.Configure(h.RunSection(""))
		noise := fixture.Nested("noise-1.0.jar", fixture.Zip(t, fixture.Entry{Name: "noise.jar", Data: make([]byte, 900<<10)}))
		for _, version := range []string{"1.0", "2.0"} {
			h.OK("deploy", version, "--boot-jar", h.File("light.jar", fixture.FatLight(t, version, noise)))
		}
		require.Len(t, joinedJars(h), 1)
		disk.LeaveBlocks(0)
		h.OK("rollback")
		h.Serves("tax", "1.0")
	})
}

// TestOtherPeoplesBootJars takes each from `java -jar` to oodrel and back. S3Mock opens a second port, on every address.
func TestOtherPeoplesBootJars(t *testing.T) {
	onlyWithAllStacks(t)
	const zipkinOnLoopback = "--armeria.ports[0].ip=127.0.0.1 --armeria.ports[0].port=${server.port} --armeria.ports[0].protocols=http"
	for _, app := range []struct{ coordinates, first, next, args, page string }{
		{"io.zipkin:zipkin-server:%s:exec", "3.4.3", "3.4.4", zipkinOnLoopback, "/info"},
		{"com.adobe.testing:s3mock:%s:exec", "4.12.4", "5.0.0", "--server.ssl.enabled=false --com.adobe.testing.s3mock.httpPort=0", "/"},
		{"com.netflix.conductor:conductor-server:%s:boot", "3.14.0", "3.15.0", "--conductor.queue.type=memory --loadSample=false", "/api/metadata/taskdefs"},
	} {
		t.Run(strings.Split(app.coordinates, ":")[1], func(t *testing.T) {
			t.Parallel()
			h := unmanaged(t)
			require.NoError(t, os.RemoveAll(h.Home+"/lib"))
			first, next := fixture.Artifact(t, fmt.Sprintf(app.coordinates, app.first)), fixture.Artifact(t, fmt.Sprintf(app.coordinates, app.next))
			fixture.WriteFile(t, h.Home+"/app.jar", fixture.ReadFile(t, first))
			byHand := func() *rig.Process {
				process := spawnAsApp(h, fmt.Sprintf("exec java -Xmx512m -jar app.jar --server.address=127.0.0.1 --server.port=%d '%s'", h.Port,
					strings.ReplaceAll(app.args, " ", "' '")), "LANG=C.UTF-8")
				fixture.Eventually(t, "it answers", func() bool { return h.Get(app.page).Status == 200 || process.Ended() })
				require.False(t, process.Ended(), process.Output())
				return process
			}
			plain := byHand()
			page := h.Get(app.page)
			initialised(h, "--pid", strconv.Itoa(plain.Process.Pid))
			t.Log(h.OK("adopt", app.first))
			requireRuns(h, first)

			t.Log(h.OK("deploy", app.next, "--boot-jar", next))
			requireRuns(h, next)
			assert.Equal(t, 200, h.Get(app.page).Status)
			h.OK("rollback")
			requireRuns(h, first)
			assert.Equal(t, page, h.Get(app.page))

			h.OK("eject")
			h.OK("stop")
			require.NoError(t, os.RemoveAll(h.State))
			assert.Equal(t, digest.Bytes(fixture.ReadFile(t, first)), digest.Bytes(fixture.ReadFile(t, h.Home+"/app.jar")))
			byHand()
			assert.Equal(t, page, h.Get(app.page))
		})
	}
}
