package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/disk"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

func TestAMavenWrapperProjectGetsItsVersionAndTheHostsProfiles(t *testing.T) {
	t.Parallel()
	fixture.Tool(t, "javac")
	h := rig.New(t)
	settings := h.File("settings.xml", []byte(`<settings><profiles>
		<profile><id>listed</id><properties><region>华东</region><db.password>hunter2</db.password></properties></profile>
		<profile><id>jdk</id><activation><jdk>[1.8,)</jdk></activation><properties><java>new</java></properties></profile>
		<profile><id>asked</id><properties><stage>asked</stage></properties></profile>
		<profile><id>off</id><properties><region>wrong</region></properties></profile>
		</profiles><activeProfiles><activeProfile>listed</activeProfile></activeProfiles></settings>`))
	h.Configure("strategy: swap", h.SandboxSection("maven_settings: "+settings))
	dir := h.Workspace("wrapped", ".oodrel.yaml", "{provision: [./mvnw, -v], test: [./mvnw, -V, validate]}",
		".mvn/wrapper/maven-wrapper.properties", "distributionUrl=https://downloads.invalid/org/apache/maven/apache-maven/3.9.9/apache-maven-3.9.9-bin.zip\r\n",
		"pom.xml", `<project><modelVersion>4.0.0</modelVersion><groupId>t</groupId><artifactId>t</artifactId><version>1</version>
			<name>${region} ${java} ${stage} ${db.password}</name></project>`)

	provisioned := rig.JSON[api.Job](h, 0, "sandbox", "provision", dir)
	output := h.Run("test", dir, "--", "-Pasked")

	assert.Contains(t, rig.Codes(provisioned.Findings), "property_withheld")
	assert.Contains(t, output.Stdout+output.Stderr, "Apache Maven 3.9.9")
	assert.Contains(t, output.Stdout+output.Stderr, "Building 华东 new asked ${db.password} 1")
}

func TestBuildsLeaveTheRoomOfARollback(t *testing.T) {
	t.Parallel()
	rig.WithPrivateMounts(t, func() {
		const reserve = 16 << 20
		h := rig.New(t)
		h.MountDisk("size=96m")
		h.Configure("strategy: swap", h.SandboxSection("keep_free: 8MiB"))
		h.OK("deploy", "v1", "--dir", h.PlainTree())
		h.OK("deploy", "v2", "--biz", h.Jar("tax", "2"))
		dir := shellProject(h, "greedy", "test", `fallocate -l 90M "$HOME/at-once" || dd if=/dev/zero of="$HOME/huge" bs=100M count=1; sleep 60`)

		h.Fails(fault.Failed, "disk_full", "test", dir)

		space, err := disk.FreeSpace(h.State)
		require.NoError(t, err)
		t.Logf("%d KiB are free", space.Bytes>>10)
		assert.GreaterOrEqual(t, space.Bytes, uint64(reserve-1<<20), "less the job's own record")
		h.Fails(fault.Failed, "disk_full", "test", shellProject(h, "modest", "test", "touch ran"))
		assert.NoFileExists(t, h.Dir+"/workspaces/modest/ran")
		h.OK("rollback")
		h.OK("deploy", "v3", "--biz", h.Jar("tax", "3"))
	})
}
