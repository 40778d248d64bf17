//go:build linux

package packaging

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
)

// buildPackages leaves this architecture's packages in /mnt/VERSION.
func (m *machine) buildPackages(version, formats string) {
	fixture.Tool(m.t, "nfpm")
	runMake(m.t, fixture.ModuleRoot(m.t), "packages", "ARCHS="+runtime.GOARCH, "FORMATS="+formats, "VERSION=v"+version, "DIST="+m.shared+"/"+version)
}

func keptApp(name, java string, port int) string {
	return fmt.Sprintf("  %[1]s:\n    home: /opt/%[1]s\n    run: {port: %d, user: nobody, java: %q, java_options: [\"%s\"]}\n",
		name, port, java, strings.Join(fixture.QuickJVM, `", "`))
}

func TestDebInstallsReleasesUpgradesAndLeaves(t *testing.T) {
	t.Parallel()
	m, port := newOverlay(t), fixture.FreePort(t)
	fixture.Tool(t, "curl")
	fixture.Tool(t, "systemctl")
	fixture.LightTree(t, m.shared+"/tree")
	m.buildPackages("1.0.0-rc1", "deb")
	m.buildPackages("1.0.0", "deb")

	assert.Contains(t, m.run("dpkg -i /mnt/1.0.0-rc1/*.deb"), "no configuration yet")
	assert.Equal(t, "enabled", m.run("systemctl is-enabled oodrel"))
	assert.Equal(t, Service, m.run("cat /usr/lib/systemd/system/oodrel.service")+"\n", "the package and the binary have one unit")
	m.run("oodrel completion bash | cmp - /usr/share/bash-completion/completions/oodrel")
	assert.Contains(t, m.run("dpkg -c /mnt/1.0.0/*.deb"), "/usr/share/man/man1/oodrel-fleet-deploy.1.gz")
	m.run("test -s /usr/share/doc/oodrel/docs/install.md -a -s /usr/share/oodrel/configs/oodrel.yaml")
	m.run("test ! -L /etc/apparmor.d/oodrel # which an older AppArmor could not parse")

	m.write("/etc/oodrel/oodrel.yaml", "apps:\n"+keptApp("finance", fixture.Tool(t, "java"), port))
	m.run("install -d -o nobody /opt/finance; oodrel deploy v1 --dir /mnt/tree; oodrel deploy v2 --biz %s", m.jar("2"))
	assert.Equal(t, "2", m.get(port, "/biz/tax"))
	pid := m.get(port, "/pid")
	refusal, code := m.try("oodrel service install")
	assert.Equal(t, 2, code)
	assert.Contains(t, refusal, "no_systemd")

	m.run("mkdir -p /etc/apparmor.d/abi; touch /etc/apparmor.d/abi/4.0")
	assert.NotContains(t, m.run("dpkg -i /mnt/1.0.0/*.deb"), "downgrading")
	assert.Contains(t, m.run("oodrel version"), "v1.0.0 ")
	assert.Equal(t, pid, m.get(port, "/pid"))
	assert.Equal(t, pid, strconv.Itoa(m.app("finance").PID))
	assert.Contains(t, m.run("cat /etc/apparmor.d/oodrel"), "userns,")
	m.run("oodrel rollback # through the keeper of the earlier version")
	assert.Equal(t, "1.0", m.get(port, "/biz/tax"))
	pid = m.get(port, "/pid")

	for _, removal := range []string{"--remove", "--purge"} {
		assert.Contains(t, m.run("dpkg %s oodrel", removal), "are kept")
		m.run("test ! -e /usr/bin/oodrel -a ! -L /etc/apparmor.d/oodrel -a ! -L /etc/systemd/system/multi-user.target.wants/oodrel.service")
		m.run("diff -r /mnt/tree/lib /opt/finance/lib/ && cmp /mnt/tree/app.jar /opt/finance/app.jar")
		assert.Equal(t, pid, m.get(port, "/pid"))
		m.run("dpkg -i /mnt/1.0.0/*.deb")
		assert.Equal(t, "enabled", m.run("systemctl is-enabled oodrel"))
	}
	m.run("oodrel eject; oodrel stop; dpkg --purge oodrel; rm -r /var/lib/oodrel; diff -r /mnt/tree/lib /opt/finance/lib")
}

func TestMakeInstallGivesUnitsThatSystemdAccepts(t *testing.T) {
	t.Parallel()
	analyze, clone, prefix, staged := fixture.Tool(t, "systemd-analyze"), t.TempDir(), t.TempDir()+"/prefix", t.TempDir()
	copying := exec.Command("sh", "-ec", `cp -r Makefile README.md go.* cmd configs daemon docs internal loader packaging release sandbox selfcheck "$0"`, clone)
	copying.Dir = fixture.ModuleRoot(t)
	require.NoError(t, copying.Run())

	runMake(t, clone, "install", "SOURCE_DATE_EPOCH=1000000000", "DESTDIR="+staged, "PREFIX="+prefix)
	require.NoDirExists(t, prefix)
	require.NoError(t, os.Rename(staged+prefix, prefix))
	script, err := exec.Command(prefix+"/bin/oodrel", "completion", "zsh").Output()
	require.NoError(t, err)
	assert.Equal(t, script, fixture.ReadFile(t, prefix+"/share/zsh/site-functions/_oodrel"))
	assert.Contains(t, string(fixture.ReadFile(t, prefix+"/share/man/man1/oodrel-rollback.1")), `"Sep 2001"`)
	assert.Contains(t, string(fixture.ReadFile(t, prefix+"/share/doc/oodrel/editor-licenses.txt")), "@codemirror/view")

	units, err := filepath.Glob(prefix + "/lib/systemd/system/*")
	require.NoError(t, err)
	require.Len(t, units, 2)
	assert.Contains(t, string(fixture.ReadFile(t, units[1])), "ExecStart="+prefix+"/bin/oodrel serve")
	complaints, err := exec.Command(analyze, append([]string{"verify", "--man=no"}, units...)...).CombinedOutput()
	require.NoError(t, err, "%s", complaints)
	assert.NotContains(t, string(complaints), "oodrel", "an unknown key is only a warning")

	runMake(t, clone, "uninstall", "PREFIX="+prefix)
	assert.Empty(t, fixture.Entries(t, prefix))
}
