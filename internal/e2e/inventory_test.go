package e2e

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/digest"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

// places runs `where`, and gives each place as "STATE VERSION PATH [RELEASES] ROLE:RELEASE".
func places(h *rig.Host, exit fault.Exit, args ...string) (lines []string) {
	for _, place := range rig.JSON[api.WhereOutput](h, exit, append([]string{"where"}, args...)...).Places {
		line := fmt.Sprintf("%s %s %s %v", place.State, place.Version, strings.TrimPrefix(place.Path, h.Dir), place.Releases)
		for _, jvm := range place.JVMs {
			line += " " + jvm.Role + ":" + jvm.Release
		}
		lines = append(lines, line)
	}
	return lines
}

func TestWhereAndSBOMOfStoredReleases(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	h.Configure("strategy: swap", "keep: 9")
	tree := h.PlainTree()
	core := fixture.Jar(t, "org.apache.logging.log4j:log4j-core:2.14.1")
	record := fixture.Entry{Name: "META-INF/maven/log4j/log4j/pom.properties", Data: []byte("version=1.2.17")}
	fixture.WriteFile(t, tree+"/lib/bundle-1.jar", fixture.Jar(t, "com.example:bundle:1", fixture.Entry{Name: "in/l.jar", Data: core}))
	fixture.WriteFile(t, tree+"/lib/log4j-secret.yml", []byte("password: x"))
	h.OK("deploy", "v0", "--dir", tree)
	for _, v := range []string{"1", "2", "3", "4", "5"} {
		h.OK("deploy", "v"+v, "--biz", h.File("y-"+v+".jar", fixture.Jar(t, "com.example:y:"+v, record)))
	}
	assert.Equal(t, []string{"active 2.14.1 lib/bundle-1.jar!/in/l.jar [v0 v1 v2 v3 v4 v5]"}, places(h, 0, "log4j", "--version", ">=2 <2.17.1"))
	assert.Len(t, places(h, 0, "log4j:log4j"), 5)
	shown := h.OK("where", "log4j")
	assert.Regexp(t, `stored +log4j:log4j +1.2.17 +v4 and 3 more +lib/biz/y-4.jar \(shaded\) and 3 more`, shown)
	assert.Contains(t, shown, "no JVM was seen")
	assert.NotContains(t, shown, "RUNS")
	assert.Contains(t, h.OK("where", "log4j", "--all"), "v0, v1, v2, v3, v4, v5")
	byGroup := h.Run("where", "org.springframework")
	assert.EqualValues(t, fault.Refused, byGroup.Code)
	assert.Contains(t, byGroup.Stdout, "has no group to be found by")
	h.Fails(fault.Usage, "bad_request", "where", "log4j*")

	sbom := h.OK("sbom")
	assert.Contains(t, sbom, "pkg:maven/log4j/log4j@1.2.17")
	assert.NotContains(t, sbom, "secret")
	assert.NotContains(t, h.OK("sbom", "v0"), "1.2.17")
	h.Fails(fault.Usage, "no_such_release", "sbom", "v9")

	require.NoError(t, os.Mkdir(h.Dir+"/second", 0o755))
	h.Edit(h.Config, "apps:\n", fmt.Sprintf("apps:\n  %s: {home: %s/second, strategy: swap}\n", otherApp, h.Dir))
	h.AddToken("limited", "scopes: [read], apps: [finance]")
	h.OK("deploy", "v1", "--app", otherApp, "--dir", tree)
	h.Serve()
	assert.Equal(t, sbom, h.OK(h.Remote("limited", "sbom", "v5")...))
	assert.Contains(t, h.OK(h.Remote("reader", "where", "log4j")...), otherApp)
	assert.Equal(t, shown, h.OK(h.Remote("limited", "where", "log4j")...))
	h.Refused(http.StatusForbidden, "forbidden", rig.Do(h.Request("limited", http.MethodGet, "where?name=log4j&app="+otherApp, nil)))

	require.NoError(t, os.Remove(h.State+"/objects/"+digest.Bytes(fixture.ReadFile(t, tree+"/lib/bundle-1.jar"))))
	damaged := h.Run("where", "log4j", "--app", "finance")
	assert.EqualValues(t, fault.Refused, damaged.Code)
	assert.Contains(t, damaged.Stdout, "INCOMPLETE")
	assert.Equal(t, 1, strings.Count(damaged.Stdout, "lib/bundle-1.jar: its stored copy is damaged"))
	h.Fails(fault.Refused, "object_damaged", "sbom", "--app", "finance")
}

func TestWhereGoesByWhatEachJVMHas(t *testing.T) {
	t.Parallel()
	h := rig.NewRunning(t, blueGreen, "bluegreen: {standby: 1h}")
	h.OK("deploy", "v2", "--biz", h.Jar("tax", "2.0"))
	h.OK("prepare", "v3", "--biz", h.Jar("tax", "3.0"))
	assert.Equal(t, []string{
		"runs 1.0 lib/biz/tax-1.0.jar [v1] standby:v1", "runs 2.0 lib/biz/tax-2.0.jar [v2] serving:v2", "stored 3.0 lib/biz/tax-3.0.jar [v3]",
	}, places(h, 0, "tax"))
	h.OK("stop")
	assert.Equal(t, []string{
		"active 2.0 lib/biz/tax-2.0.jar [v2]", "stored 1.0 lib/biz/tax-1.0.jar [v1]", "stored 3.0 lib/biz/tax-3.0.jar [v3]",
	}, places(h, 0, "tax"))
}

func TestWhereFollowsAJVMFromWatchedToSwapped(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	h.Configure("strategy: swap")
	fixture.LightTree(t, h.Home)
	assert.Empty(t, places(h, fault.Refused, "tax"), "no release and no JVM is no all-clear")

	fixture.WriteFile(t, h.Dir+"/outside/log4j-core-2.3.jar", fixture.Zip(t, fixture.Entry{Name: "x"}))
	fixture.WriteFile(t, h.Dir+"/boot-1.jar", fixture.Jar(t, "com.example:boot:1"))
	startByHand(h, fmt.Sprintf("java -Xbootclasspath/a:../boot-1.jar -Dloader.path=lib/biz,lib/domain,lib,%s/outside -Dserver.port=%d -jar app.jar", h.Dir, h.Port))
	assert.Equal(t, []string{"runs 1.0 /home/lib/biz/tax-1.0.jar [] serving:"}, places(h, 0, "tax"))

	assert.Equal(t, []string{"runs 1 /boot-1.jar [] serving:"}, places(h, 0, "boot-1.jar"))

	h.OK("adopt", "v1")
	h.OK("deploy", "v2", "--biz", h.Jar("tax", "2.0"))
	assert.Equal(t, []string{"runs 1.0 lib/biz/tax-1.0.jar [v1] serving:", "active 2.0 lib/biz/tax-2.0.jar [v2]"}, places(h, 0, "tax"))

	require.NoError(t, os.Remove(h.Dir+"/outside/log4j-core-2.3.jar"))
	assert.Equal(t, []string{"runs 2.3 /outside/log4j-core-2.3.jar [] serving:"}, places(h, 0, "log4j-core"), "deleting a jar does not unload it")
}
