package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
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

// installed returns a host with the light application's real files in its home.
func installed(t *testing.T) *rig.Host {
	h := rig.New(t)
	fixture.LightTree(t, h.Home)
	return h
}

func shellInHome(h *rig.Host, script string) {
	h.T.Helper()
	command := exec.Command("sh", "-ec", "umask 022; "+script)
	command.Dir = h.Home
	output, err := command.CombinedOutput()
	require.NoError(h.T, err, "%s\n%s", script, output)
}

// adoptionFails requires the same refusal of the dry run and of the real one.
func adoptionFails(h *rig.Host, code string) fault.Error {
	h.T.Helper()
	h.Fails(fault.Refused, code, "adopt", "taken", "--dry-run")
	failure := h.Fails(fault.Refused, code, "adopt", "taken")
	assert.False(h.T, isLink(h.T, h.Home+"/lib"))
	return failure
}

func TestEjectRefusesWhileOtherFilesStandInTheHome(t *testing.T) {
	t.Parallel()
	h := installed(t)
	startByHand(h, javaLine(h))
	h.OK("adopt", "v1")
	h.OK("deploy", "v2", "--biz", h.Jar("tax", "2"))
	shellInHome(h, "rm lib; cp -a lib.before-oodrel-* lib")

	h.Fails(fault.Refused, "home_link_replaced", "eject", "--dry-run")
	h.Fails(fault.Refused, "home_link_replaced", "eject")
	assert.Equal(t, "v2", h.Status().Active)
	h.OK("verify", "--repair")
	h.OK("eject")
	assert.Contains(t, h.BizJars(), "tax-2.jar")
}

func TestADriftedJVMIsAdoptedOnlyOnceTheDiskIsPutBack(t *testing.T) {
	t.Parallel()
	h := installed(t)
	startByHand(h, javaLine(h))
	shellInHome(h, "rm lib/biz/tax-1.0.jar")
	deleted := adoptionFails(h, "jvm_drifted").Findings
	require.Equal(t, []string{"jar_deleted"}, rig.Codes(deleted))
	shellInHome(h, regexp.MustCompile("`(cp /proc/.*)`").FindStringSubmatch(deleted[0].Hint)[1])

	hotfix := h.Jar("tax", "1.1")
	shellInHome(h, "cp "+hotfix+" lib/biz/hot.jar")
	assert.Equal(t, []string{"jar_added"}, rig.Codes(adoptionFails(h, "jvm_drifted").Findings))
	shellInHome(h, "rm lib/biz/hot.jar")
	h.OK("adopt", "v1")
	assert.Empty(t, rig.JSON[api.Report](h, 0, "check").Findings)

	shellInHome(h, "cp "+hotfix+" lib/biz/hot.jar")
	codes := rig.Codes(rig.JSON[api.Report](h, fault.Refused, "check").Findings)
	assert.Contains(t, codes, "jar_added")
	assert.NotContains(t, codes, "restart_due")
	shellInHome(h, "rm -f lib/biz/hot.jar")
	h.OK("restart")
	h.Serves("tax", "1.0")
}

func TestASwapAfterAnAdoptionNamesTheJarsThatWait(t *testing.T) {
	t.Parallel()
	h := installed(t)
	h.Configure(scriptedService(h, ""), "strategy: swap")
	startByHand(h, "./start.sh")
	h.OK("adopt", "v1")
	h.OK("deploy", "v2", "--biz", h.Jar("tax", "2"), "--remove", "expenses-1.0.jar")
	findings := rig.JSON[api.Report](h, fault.Refused, "check").Findings
	require.Equal(t, []string{"restart_due"}, rig.Codes(findings))
	assert.Contains(t, findings[0].Message, "tax-2.jar, expenses-1.0.jar")
}

func TestJarsUnpackedOverTheLinksAreAdoptedWhileTheStoreHasTheJVMs(t *testing.T) {
	t.Parallel()
	h := installed(t)
	h.Configure(scriptedService(h, ""))
	startByHand(h, "./start.sh")
	h.OK("adopt", "v1")
	shellInHome(h, "rm lib; cp -r "+h.LightTree()+"/lib .; cp "+h.Jar("tax", "2")+" lib/biz/tax-1.0.jar")
	warnings := rig.JSON[api.Operation](h, 0, "adopt", "v2", "--dry-run").Findings
	require.Equal(t, []string{"jar_replaced", "would_change"}, rig.Codes(warnings))
	assert.Contains(t, warnings[0].Message, "tax-1.0.jar")
	h.OK("adopt", "v2")
	h.OK("restart")
	h.Serves("tax", "2")
}

func TestThePlanOfAnAdoptionWarns(t *testing.T) {
	t.Parallel()
	h := installed(t)
	shellInHome(h, `mv lib/biz/tax-1.0.jar lib/biz/tax.jar; cd lib; mkdir spool; rm domain/*
		touch key.pem run.sh; chmod 600 key.pem; chmod 755 run.sh; ln -s run.sh start`)
	hotfix := h.Jar("tax", "1.1")
	startByHand(h, javaLine(h))
	shellInHome(h, "cp -p "+hotfix+" lib/biz/tax.jar")

	want := []string{"link_not_kept", "jar_touched", "would_change", "would_change", "would_change"}
	planned := rig.JSON[api.Operation](h, 0, "adopt", "v1", "--dry-run").Findings
	require.Equal(t, want, rig.Codes(planned))
	assert.Regexp(t, ": lib/start$", planned[0].Message)
	assert.Equal(t, append(want, "original_kept", "original_kept"), rig.Codes(rig.JSON[api.Operation](h, 0, "adopt", "v1").Findings))
	assert.DirExists(t, h.Home+"/lib/spool")
	assert.Equal(t, []string{"jar_touched", "version_unproven"}, rig.Codes(rig.JSON[api.Report](h, fault.Refused, "check", "--expect", "tax>=1.1").Findings))
}

func TestAdoptionSaysWhereTheJarsPathShows(t *testing.T) {
	t.Parallel()
	h := installed(t)
	warnings := func() (messages string) {
		for _, finding := range rig.JSON[api.Operation](h, 0, "adopt", "v1", "--dry-run").Findings {
			if finding.Code == "jar_path_changes" {
				messages += finding.Message + "\n"
			}
		}
		return messages
	}
	assert.Empty(t, warnings())

	shellInHome(h, "mkdir versions; mv app.jar versions/app-1.jar; ln -s versions/app-1.jar app.jar")
	assert.Equal(t, "from the next start, Spring's ApplicationHome is no longer "+h.Home+"/versions\n", warnings())

	shellInHome(h, `rm app.jar; { printf '#!/bin/sh\nexit 0\n'; cat versions/app-1.jar; } > app.jar`)
	assert.Empty(t, warnings(), "the keeper runs no launch script")
	h.Configure(fmt.Sprintf("service: {start: [./app.jar, start], stop: [./app.jar, stop], port: %d, %s}", h.Port, rig.UserKey()))
	assert.Regexp(t, "^the jar's launch script names its pid file .*\n$", warnings())
}

func TestAdoptionDoesNotMakeAnUnreadableJarLive(t *testing.T) {
	t.Parallel()
	rig.Nobody(t)
	h := installed(t)
	fixture.WriteFile(t, h.Home+"/lib/biz/audit-1.0.jar", fixture.BizJar(t, "audit", "1.0"))
	require.NoError(t, os.Chmod(h.Home+"/lib/biz/audit-1.0.jar", 0o600))
	assert.Equal(t, []string{"jar_forbidden"}, rig.Codes(adoptionFails(h, "cannot_adopt").Findings))
	startByHand(h, javaLine(h))
	assert.Equal(t, []string{"jar_forbidden"}, rig.Codes(adoptionFails(h, "cannot_adopt").Findings))
}

func TestAJVMThatRunsFromAnotherDirectory(t *testing.T) {
	t.Parallel()
	for name, line := range map[string]string{"named on the command line": "$(cat options)", "named in an argument file": "@$PWD/options"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := installed(t)
			options := fmt.Sprintf("%s -Dloader.path=%s/lib -Dserver.port=%d -jar %[2]s/app.jar", strings.Join(fixture.QuickJVM, " "), h.Home, h.Port)
			fixture.WriteFile(t, h.Home+"/options", []byte(options))
			pid := startByHand(h, "env -C / java "+line).Process.Pid

			for _, where := range [][]string{{"--home", h.Home}, {"--pid", strconv.Itoa(pid)}} {
				init := append([]string{"init", "--dry-run"}, where...)
				if strings.HasPrefix(line, "@") {
					assert.Contains(t, h.Fails(fault.Refused, "cannot_describe", init...).Message, "neither `-jar FILE` nor")
				} else {
					assert.Contains(t, h.OK(init...), "it runs in /, not in its home")
				}
			}
			for _, section := range []string{h.RunSection(""), scriptedService(h, "")} {
				h.Configure(section, "loader_path: [lib]")
				assert.Equal(t, pid, h.Status().PID)
				assert.Equal(t, pid, rig.JSON[api.Report](h, 0, "check").PID)
			}
			h.OK("adopt", "v1")
			assert.EqualValues(t, "unchanged", rig.JSON[api.Operation](h, 0, "start").Outcome)
			assert.Empty(t, rig.JSON[api.Report](h, 0, "check").Findings)
		})
	}
}

func TestAJVMThatIsPassedOverIsNamed(t *testing.T) {
	t.Parallel()
	h := installed(t)
	named := fmt.Sprintf("pid %d runs app.jar", startByHand(h, javaLine(h)).Process.Pid)
	wrongPort := strings.Replace(h.RunSection(""), strconv.Itoa(h.Port), strconv.Itoa(fixture.FreePort(t)), 1)
	for key, section := range map[string]string{"run.port": wrongPort, "service.pid_file": scriptedService(h, "pid_file: absent.pid")} {
		h.Configure(section)
		assert.Contains(t, h.Status().Problem, named)
		notRunning := rig.JSON[api.Report](h, fault.Refused, "check").Findings[0]
		assert.Contains(t, notRunning.Message, named)
		assert.Contains(t, notRunning.Hint, "correct "+key)
		assert.Contains(t, adoptionFails(h, "jvm_passed_over").Message, named)
	}
}
