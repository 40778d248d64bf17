package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

const shipsProd = "shipped_files: [config/application-prod.yml]"

func modeBehind(t *testing.T, path string) fs.FileMode {
	info, err := os.Stat(path)
	require.NoError(t, err)
	return info.Mode()
}

func TestConfigurationTravelsWithTheRelease(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, fixture.Boot, fixture.Tomcat, fixture.Actuator)
	shop.Set("spring.profiles.active=prod", "management.endpoints.web.exposure.include=health,info", "management.info.env.enabled=true")
	shop.Use("strategy: bluegreen", shipsProd, "tracked_files: [config/*.yml]")
	send := func(rate, zone string) []string {
		file := shop.File("application-prod.yml", []byte("\ufeffinfo:\r\n  rate: "+rate+"\r\n  name: 税\r\npassword: hunter-"+rate+"\r\n"))
		options := shop.File("options", []byte("\ufeff# of the JVM\r\n-Dinfo.zone="+zone+"\r\n-Dkey=hunter-"+zone+"\r\n"))
		return []string{"--file", file, "--java-options", options}
	}
	reads := func(rate, zone string) {
		assert.JSONEq(t, `{"rate":`+rate+`,"name":"税","zone":"`+zone+`"}`, shop.Way.Ask("GET /actuator/info").Body)
	}
	shop.OK(append([]string{"deploy", "v1", "--dir", shop.Tree()}, send("19", "east")...)...)
	reads("19", "east")
	assert.Zero(t, modeBehind(t, shop.Home+"/config/application-prod.yml")&0o227)

	load := shop.Load(shop.Way)
	shown := shop.OK(append([]string{"deploy", "v2"}, send("21", "west")...)...)
	reads("21", "west")
	assert.Empty(t, rig.JSON[api.Report](shop.Host, 0, "check").Findings)
	diff := shop.OK("diff", "v1", "v2")
	for _, part := range []string{"property info.rate in config/application-prod.yml", "property password", "option -Dinfo.zone"} {
		assert.Contains(t, diff, part)
	}
	assert.NotContains(t, diff, "info.name")

	unknown := shop.Fails(fault.Usage, "bad_java_options", "deploy", "--java-options", shop.File("options", []byte("--db.password=hunter\n")))
	assert.Contains(t, unknown.Message, "Unrecognized option: --db.password=…")
	assert.NotContains(t, shop.OK("audit", "--json"), "hunter")
	shop.Fails(fault.RolledBack, "activation_failed", append([]string{"deploy", "--biz", shop.Tax("6.6", "fail=bean")}, send("66", "void")...)...)
	assert.Contains(t, string(fixture.ReadFile(t, shop.Home+"/config/application-prod.yml")), "rate: 21")
	shop.OK("rollback")
	reads("19", "east")
	load.End()

	for _, command := range [][]string{{"diff", "v1", "v2"}, {"show", "v2"}, {"history"}, {"status"}, {"check"}, {"audit", "list"}, {"logs"}} {
		shown += shop.Run(append(command, "--json")...).Stdout
	}
	logs, err := filepath.Glob(shop.State + "/[al]*/*.*")
	require.NoError(t, err)
	for _, log := range append(logs, shop.AppPath("journal")) {
		shown += string(fixture.ReadFile(t, log))
	}
	assert.False(t, strings.Contains(shown, "hunter"))
}

func TestEjectOpensNoShippedFileToOthers(t *testing.T) {
	t.Parallel()
	rig.Nobody(t)
	h := installed(t)
	h.Configure("strategy: swap", "shipped_files: [application.yml]", h.RunSection(""))
	fixture.WriteFile(t, h.Home+"/application.yml", []byte("rate: 1\n"))
	require.NoError(t, os.Chmod(h.Home+"/application.yml", 0o644))
	h.OK("adopt", "v1")
	h.OK("deploy", "v2", "--file", h.File("application.yml", []byte("password: two\n")))
	h.OK("eject")
	assert.Equal(t, fs.FileMode(0o640), modeBehind(t, h.Home+"/application.yml"))
}

func TestShippedFilesAreAdoptedGuardedAndEjected(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	h.Configure("strategy: swap")
	h.OK("deploy", "v1", "--dir", h.LightTree())
	path := h.Home + "/config/application-prod.yml"
	fixture.WriteFile(t, path, []byte("password: one\n"))
	require.NoError(t, os.Chmod(path, 0o600))
	next := h.File("application-prod.yml", []byte("password: two\n"))
	h.Fails(fault.Refused, "not_shipped", "deploy", "--file", next)

	h.Configure("strategy: swap", "shipped_files: [config/application-prod.yml, never.txt]")
	assert.Contains(t, h.Fails(fault.Refused, "home_link_replaced", "deploy", "--file", next).Hint, "adopt")
	h.OK("adopt", "v2")
	h.OK("deploy", "v3", "--file", next)
	h.OK("deploy", "v4", "--dir", h.LightTree())
	assert.Equal(t, "password: two\n", string(fixture.ReadFile(t, path)))
	assert.Equal(t, fs.FileMode(0o400), modeBehind(t, path))
	h.Fails(fault.Refused, "not_shipped", "rollback", "v1")

	broken := h.Fails(fault.Refused, "bad_shipped_file", "deploy", "--file", "config/application-prod.yml="+h.File("x", []byte("a: 1\n b: [hunter\n")))
	assert.NotContains(t, broken.Message, "hunter")
	h.Fails(fault.Usage, "bad_java_options", "deploy", "--java-options", h.File("options", []byte("-Xmx1g\n")))

	h.Configure("strategy: swap", "shipped_files: [config/application-prod.yml, never.txt]", "approvals: [{layers: [biz], approvers: [ann]}]")
	h.Serve()
	three := h.File("application-prod.yml", []byte("password: three\n"))
	h.Refused(403, "forbidden", rig.Do(h.Push("tax", "file=@"+three)))
	assert.Equal(t, int(fault.Pending), h.Run("deploy", "--file", three).Code)

	h.OK("eject")
	assert.False(t, isLink(t, path))
	assert.Equal(t, fs.FileMode(0o600), modeBehind(t, path))
	assert.Equal(t, "password: two\n", string(fixture.ReadFile(t, path)))
	assert.NoFileExists(t, h.Home+"/never.txt")
}
