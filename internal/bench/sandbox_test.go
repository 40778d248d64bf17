package bench

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

func BenchmarkSandboxStart(b *testing.B) {
	bwrap, h := fixture.Tool(b, "bwrap"), rig.New(b)
	h.Configure("strategy: swap", h.SandboxSection(""))
	dir := h.Workspace("empty")
	peer := strings.Fields("--unshare-all --die-with-parent --new-session --cap-drop ALL --ro-bind /usr /usr --symlink usr/bin /bin --symlink usr/lib /lib " +
		"--symlink usr/lib64 /lib64 --ro-bind /etc/alternatives /etc/alternatives --ro-bind /etc/ssl/certs /etc/ssl/certs --proc /proc --dev /dev --tmpfs /tmp")
	took := medians(quickRounds,
		func() func() { return process(b, h.Command("sandbox", "run", "--workspace", dir, "--", "true")) },
		func() func() { return process(b, exec.Command(bwrap, append(peer, "--bind", dir, dir, "true")...)) },
	)
	ratio("`sandbox run -- true`", took[0], "bubblewrap", took[1], 2)
}

// BenchmarkGradle compares with the same cold build, and for scale with one in a daemon that is warm.
func BenchmarkGradle(b *testing.B) {
	h, home := rig.New(b), fixture.GradleHome(b)
	h.Configure("strategy: swap", h.SandboxSection("gradle: "+home))
	h.Serve()
	dir, outside := h.GradleWorkspace(), fixture.PublicDir(b)
	fixture.CopyTree(b, dir, outside)
	h.OK("sandbox", "provision", dir)
	// A registry of its own keeps --stop from the user's daemons.
	unconfined := func(args string) func() {
		return shell(b, `cd "$1"; "$2"/bin/gradle --console=plain -Dorg.gradle.daemon.registry.base="$1"/.gradle/daemons `+args, outside, home)
	}
	defer func() { unconfined("--stop")() }()
	unconfined("--no-daemon assemble")()
	took := medians(3,
		func() func() { return process(b, h.Command("build", dir)) },
		func() func() { return unconfined("--offline --no-daemon clean assemble") },
	)
	ratio("`build` of the Gradle example", took[0], "Gradle unconfined", took[1], 1.1)
	warm := medians(3, func() func() { return unconfined("--offline clean assemble") })
	ratio("the same", took[0], "Gradle unconfined, in a warm daemon", warm[0], 0)

	source, edits := dir+"/biz/tax/src/main/java/com/example/tax/TaxController.java", 0
	took = medians(5, func() func() {
		edits++
		h.Edit(source, "class TaxController {", fmt.Sprintf("class TaxController { int edit%d;", edits))
		return process(b, h.Command("compile", dir))
	})
	ratio("warm `compile` of one changed file with Gradle", took[0], "that build in a warm daemon", warm[0], 0)
}

func BenchmarkBuilds(b *testing.B) {
	h, tree := rig.New(b), fixture.Finance(b).Tree
	h.Configure("strategy: swap", h.SandboxSection(h.MirrorKey()))
	h.Serve()
	dir, outside := h.ExampleWorkspace(), fixture.PublicDir(b)
	fixture.CopyTree(b, dir, outside)
	h.OK("sandbox", "provision", dir)
	took := medians(slowRounds,
		func() func() { return process(b, h.Command("build", dir)) },
		func() func() { return shell(b, `cd "$1"; mvn -B -o clean package -DskipTests`, outside) },
	)
	ratio("`build` of the example", took[0], "Maven unconfined", took[1], 1.05)

	source, edits := dir+"/biz/tax/src/main/java/com/example/finance/tax/SalesTax.java", 0
	h.OK("compile", dir)
	took = medians(21,
		func() func() {
			edits++
			h.Edit(source, "public String name() {", fmt.Sprintf("public String name() { int edit%d = 0;", edits))
			return process(b, h.Command("compile", dir))
		},
		func() func() {
			return process(b, exec.Command(fixture.JDKs(b)[0]+"/bin/javac", "-cp", tree+"/lib/domain/finance-domain-1.0.0.jar", "-d", outside+"/classes", source))
		},
	)
	ratio("warm `compile` of one changed file", took[0], "cold `javac`", took[1], 0.2)
}
