package e2e

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

// unmanaged returns a host with the light application in its home, and no configuration.
func unmanaged(t *testing.T) *rig.Host {
	h := rig.New(t)
	fixture.LightTree(t, h.Home)
	require.NoError(t, os.Remove(h.Config))
	h.Env = []string{"SYSTEMD_UNIT_PATH=" + h.Dir + "/units"}
	return h
}

func initialised(h *rig.Host, args ...string) (*config.App, api.InitOutput) {
	result := rig.JSON[api.InitOutput](h, 0, append([]string{"init", "--app", "finance", "--state-dir", h.State}, args...)...)
	loaded, err := config.Load(h.Config)
	require.NoError(h.T, err)
	return loaded.Apps["finance"], result
}

func TestFromAHandStartedJVMToItsFirstRelease(t *testing.T) {
	t.Parallel()
	h := unmanaged(t)
	management := fixture.FreePort(t)
	fixture.WriteFile(t, h.Home+"/loader.properties", []byte("loader.path=config/,lib/\n"))
	fixture.WriteFile(t, h.Home+"/config/application.yml", []byte("password: ${DB_PASSWORD}\nmail.smtp-host: localhost\n"))
	fixture.WriteFile(t, h.Home+"/application-prod.properties", []byte("url=${queue.url}\n"))
	line := fmt.Sprintf("java %s '-Dmotto=a b' -Dooder.biz.expect=tax,expenses -Dserver.port=%d -Dmanagement.server.port=%d -jar app.jar --rate=1.10", strings.Join(fixture.QuickJVM, " "), h.Port, management)
	variables := []string{"DB_PASSWORD=pa$s", "SPRING_PROFILES_ACTIVE=prod", "MAIL_SMTPHOST=mx", "QUEUE_URL=q", "CLOUD_KEY=not-the-apps"}
	pid := strconv.Itoa(startByHand(h, line, variables...).Process.Pid)

	report := rig.JSON[api.Report](h, 0, "check", "--pid", pid, "--expect", "tax >=1 <2")
	assert.EqualValues(t, "properties-file", report.LoaderPath.Source)
	assert.Contains(t, rig.Codes(rig.JSON[api.Report](h, fault.Refused, "check", "--pid", pid, "--expect", "tax>=2").Findings), "wrong_version")
	h.Fails(fault.Usage, "bad_expect", "check", "--pid", pid, "--expect", "tax >=")

	home := fixture.Entries(t, h.Home)
	assert.Contains(t, h.OK("init", "--home", h.Home, "--dry-run"), "-Dmotto=a b")
	assert.NoFileExists(t, h.Config)
	app, result := initialised(h, "--pid", pid)
	assert.Equal(t, home, fixture.Entries(t, h.Home))
	assert.NoDirExists(t, h.State)
	assert.Equal(t, []string{"config/", "lib/"}, app.LoaderPath)
	assert.Equal(t, []int{h.Port, management}, []int{app.Run.Port, app.Health.Port})
	assert.Equal(t, "http", app.Health.Type)
	assert.False(t, app.Health.PathStated)
	assert.Subset(t, app.Run.Env, map[string]string{"MAIL_SMTPHOST": "mx", "QUEUE_URL": "q"})
	assert.Contains(t, fmt.Sprint(result.Findings), "CLOUD_KEY")
	assert.Contains(t, rig.Codes(result.Findings), "expect_left_out")
	assert.NotContains(t, result.Config, "not-the-apps")
	h.Fails(fault.Refused, "config_exists", "init", "--pid", pid)

	h.OK("doctor")
	assert.Equal(t, home, fixture.Entries(t, h.Home))
	assert.DirExists(t, h.State)
	h.Fails(fault.Refused, "no_active_release", "stop")
	h.OK("adopt", "v1")
	assert.Equal(t, pid, h.Get("/pid").Body)
	h.OK("deploy", "v2", "--biz", h.Jar("tax", "2"))
	h.Serves("tax", "2")
	assert.Len(t, h.JVMs(), 1)
	for path, want := range map[string]string{"/env/DB_PASSWORD": "pa$s", "/env/SPRING_PROFILES_ACTIVE": "prod", "/property/motto": "a b", "/args": "--rate=1.10"} {
		assert.Equal(t, want, h.Get(path).Body)
	}
	h.OK("rollback")
	h.Serves("tax", "1.0")
}

func TestInitFromADirectoryWithScripts(t *testing.T) {
	t.Parallel()
	h := unmanaged(t)
	scriptedService(h, "")
	fixture.WriteFile(t, h.Home+"/app-old.jar", fixture.AppJar(t))
	app, _ := initialised(h, "--home", h.Home)
	assert.Equal(t, h.Port, app.Service.Port)
	assert.Equal(t, "tcp", app.Health.Type)
	h.OK("adopt", "v1")
	h.OK("start")
	h.Serves("tax", "1.0")

	findings := rig.JSON[api.Report](h, 0, "check").Findings
	require.Equal(t, []string{"config_unmatched"}, rig.Codes(findings))
	assert.Contains(t, findings[0].Message, "loader.properties")
	fixture.WriteFile(t, h.Home+"/application.yml", nil)
	fixture.WriteFile(t, h.Home+"/config/db/application.yml", nil)
	for _, line := range []string{": application.yml is new", "config/db/application.yml is new"} {
		assert.Contains(t, h.OK("check"), line)
	}
}

func TestInitLeavesHealthToTheRuntime(t *testing.T) {
	t.Parallel()
	h := unmanaged(t)
	_, result := initialised(h, "--home", h.Home)
	assert.NotContains(t, result.Config, "health")
	assert.NoDirExists(t, h.State)
}

func TestInitFindsTheSystemdUnit(t *testing.T) {
	t.Parallel()
	h := unmanaged(t)
	fixture.WriteFile(t, h.Dir+"/units/cron.service", []byte("[Service]\nExecStart=/usr/sbin/cron\n"))
	fixture.WriteFile(t, h.Dir+"/units/finance.service", []byte("[Service]\nWorkingDirectory="+h.Home+"\nExecStart=/usr/bin/java \\\n  -Dloader.path=lib/biz,lib -jar app.jar --server.port=8123\n"))
	fixture.WriteFile(t, h.Dir+"/units/finance.service.d/user.conf", []byte("[Service]\nUser=finance\n"))
	app, _ := initialised(h, "--home", h.Home)
	assert.Equal(t, []string{"systemctl", "stop", "finance.service"}, app.Service.Stop)
	assert.Equal(t, "finance", app.Service.User)
	assert.Equal(t, 8123, app.Service.Port)
	assert.Equal(t, []string{"lib/biz", "lib"}, app.LoaderPath)
}

func TestInitFindsSpringsSettings(t *testing.T) {
	t.Parallel()
	h := unmanaged(t)
	h.Home = h.Dir + "/财务 app"
	fixture.CopyTree(t, fixture.Finance(t).Tree, h.Home)
	fixture.WriteFile(t, h.Home+"/config/application.yml", []byte("\uFEFFserver:\r\n  port: 8124\r\n  servlet: {context-path: /books}\r\n"))
	app, result := initialised(h, "--home", h.Home)
	assert.Equal(t, 8124, app.Run.Port)
	assert.Equal(t, "/books/actuator/health", app.Health.Path)
	assert.Equal(t, []string{"loader_path_guessed", "start_guessed"}, rig.Codes(result.Findings))
}

func TestInitAndCheckRefuseWhatIsNoApplication(t *testing.T) {
	t.Parallel()
	h := unmanaged(t)
	own := strconv.Itoa(os.Getpid())
	h.Fails(fault.Usage, "no_process", "init", "--pid", own)
	h.Fails(fault.Usage, "no_home", "init", "--home", "absent")
	h.Fails(fault.Refused, "cannot_describe", "init", "--home", h.Home+"/lib")
	h.Fails(fault.Usage, "usage", "init")
	assert.NoFileExists(t, h.Config)
	assert.Equal(t, []string{"not_a_jvm"}, rig.Codes(rig.JSON[api.Report](h, fault.Refused, "check", "--pid", own).Findings))
}

func TestDoctorNamesWhatWouldFail(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	fixture.LightTree(t, h.Home)
	assert.Regexp(t, `jdk +ok +Java \d+ at /`, h.OK("doctor"))

	writeScript(t, h.Home+"/old-java", `echo 'java version "1.8.0_402"' >&2`)
	h.Configure(h.RunSection("java: ./old-java"), "health: {smoke: [./absent.sh]}")
	require.NoError(t, os.Chmod(h.State+"/objects", 0o755))
	assert.Subset(t, rig.Codes(rig.JSON[api.DoctorOutput](h, fault.Refused, "doctor").Findings), []string{"jdk_too_old", "bad_command", "state_exposed", "token_exposed"})

	h.Configure(h.RunSection("java: ./absent"))
	require.NoError(t, os.Chmod(h.Dir, 0o700))
	want := []string{"no_java"}
	if os.Geteuid() == 0 {
		want = append(want, "not_traversable")
	}
	assert.Subset(t, rig.Codes(rig.JSON[api.DoctorOutput](h, fault.Refused, "doctor").Findings), want)
}
