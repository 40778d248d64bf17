//go:build linux

package selfcheck_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"oodrel/selfcheck"
)

func TestAnArgumentFileThatDropsOpenJars(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.writeBiz("ext/audit-1.0.jar", "audit", "1.0")
	h.write("options", []byte(layers+",ext"))
	h.write("older", []byte(layers))
	pid := h.start("@options")
	assertFindings(t, look(pid))

	h.shell("cp -p older options")
	assertFindings(t, look(pid), "error jar_deleted audit-1.0.jar")
	h.write("options", []byte("-Dloader.path=lib/biz,ext"))
	assertFindings(t, look(pid), "warning launch_input_changed options", "error jar_deleted commons-1.0.jar", "error jar_deleted contracts-1.0.jar")
	h.write("options", []byte("-Xss1m "+layers+",ext"))
	assertFindings(t, look(pid), "warning launch_input_changed options")
}

func TestADeletedSourceOfLoaderPath(t *testing.T) {
	t.Parallel()
	for file, c := range map[string]struct{ content, option string }{
		"loader.properties":    {"loader.path=lib", "-Dnothing"},
		"META-INF/MANIFEST.MF": {"Loader-Path: lib\r\n\r\n", "-Dnothing"},
		"etc/boot.properties":  {"loader.path=lib", "-Dloader.config.location=file:etc/boot.properties"},
	} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			h := newHome(t)
			h.write(file, []byte(c.content))
			var checker selfcheck.Checker
			target := selfcheck.Target{PID: h.start(c.option)}
			assert.True(t, checker.Check(target).OK)

			h.shell("rm " + file)
			for _, report := range []selfcheck.Report{look(target.PID), checker.Check(target)} {
				assertFindings(t, report, "warning loader_path_unset app.jar", "error jar_deleted commons-1.0.jar",
					"error jar_deleted contracts-1.0.jar", "error jar_deleted expenses-1.0.jar", "error jar_deleted tax-1.0.jar")
				assert.Contains(t, fmt.Sprint(report.Findings), "the next start will load no jar")
			}
		})
	}
}

func TestAHarmlessEditDropsNoPluginOrAgent(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.writeLazy(lazyJar)
	h.writeLazy("apm/agent.jar")
	for _, name := range []string{"plugins/a-1.jar", "apm/b-1.jar", "drivers/c-1.jar"} {
		h.writeBiz(name, "other", "1")
	}
	options := layers + " " + lazy + " -javaagent:apm/agent.jar -jar app.jar plugins/a-1.jar apm/b-1.jar"
	h.write("options", []byte(options))
	h.write("more", []byte(options+" drivers/c-1.jar"))
	java := h.java()
	java = java[: len(java)-2 : len(java)-2]
	pid := h.run(append(java, "@options")...)
	var checker selfcheck.Checker
	watched := selfcheck.Target{PID: h.run(append(java, "@more")...)}
	assertFindings(t, checker.Check(watched))

	h.shell("sed -i 's/^/-Xss1m /' options more")
	assertFindings(t, look(pid), "warning launch_input_changed options")
	assertFindings(t, checker.Check(watched), "warning launch_input_changed more")
}

// oodrel's runtime.jar lies in the state directory, as the releases do.
func TestAnAgentExcusesNoJarOfTheApplication(t *testing.T) {
	t.Parallel()
	h := newHome(t)
	h.writeLazy("state/runtime.jar")
	h.writeBiz("lib/biz/runtime.jar", "runtime", "1.0")
	h.shell("mv lib state/lib && ln -s state/lib lib")
	h.write("options", []byte(layers))
	pid := h.start("-javaagent:"+h.path("state/runtime.jar"), "@options")
	assertFindings(t, look(pid))

	h.shell("rm lib/biz/runtime.jar")
	assertFindings(t, look(pid), "error jar_deleted runtime.jar")
	h.write("options", []byte("-Dloader.path=lib/biz"))
	assertFindings(t, look(pid), "warning launch_input_changed options",
		"error jar_deleted runtime.jar", "error jar_deleted commons-1.0.jar", "error jar_deleted contracts-1.0.jar")
}
