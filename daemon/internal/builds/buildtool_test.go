package builds

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fault"
	"oodrel/internal/fixture"
)

func TestAWrapperGetsItsVersionOrNone(t *testing.T) {
	w := sandboxed(t)
	w.installMaven(`echo "the host's"`)
	w.write("pom.xml", "<project/>")
	fixture.WriteFile(t, w.root+"/settings.xml",
		[]byte("<settings><mirrors><mirror><id>m</id><mirrorOf>*</mirrorOf><url>file://"+w.mkdir("mirror")+"</url></mirror></mirrors></settings>"))
	names := func(version, more string) (archive string) {
		archive = "/org/apache/maven/apache-maven/" + version + "/apache-maven-" + version + "-bin.zip"
		w.write(".mvn/wrapper/maven-wrapper.properties", "distributionUrl=https://downloads.invalid"+archive+"\n"+more)
		return w.root + "/mirror" + archive
	}
	provision := func() *fault.Error {
		_, err := w.submitIn(operator, w.input(), (*job).provision)
		require.Error(t, err)
		require.Equal(t, "wrapper_unavailable", codeOf(err), err)
		return fault.From(err)
	}

	names("3.9.9", "")
	tested, err := w.Test(operator, w.input())
	require.NoError(t, err)
	assert.Equal(t, "the host's\n", tested.Output)

	archive := names("3.6.3", "")
	assert.Equal(t, "dependencies_missing", refusal(w.Test(operator, w.input())))
	assert.Equal(t, "dependencies_missing", refusal(w.Compile(operator, w.input())))
	failure := provision()
	assert.Regexp(t, `names Maven 3.6.3.*the mirror m/.*404.*downloads.invalid.*Forbidden`, failure.Message)
	assert.Regexp(t, `sandbox.tools.*"downloads.invalid".*allow_hosts`, failure.Hint)

	fixture.WriteFile(t, archive, []byte("<html>"))
	assert.Contains(t, provision().Message, "must name a zip file")
	names("3.6.3", "distributionSha256Sum="+strings.Repeat("0", 64))
	assert.Contains(t, provision().Message, "not the wrapper's distributionSha256Sum")
	assert.Equal(t, "dependencies_missing", refusal(w.Test(operator, w.input())))

	w.write(".mvn/wrapper/maven-wrapper.properties", "")
	assert.Equal(t, "bad_project", refusal(w.Test(operator, w.input())))
}

func TestAGradleProjectOnAHostWithoutGradle(t *testing.T) {
	w := newWorld(t)
	w.installJDK()
	w.write("settings.gradle.kts", "")
	var v survey
	w.surveyCache(&v, operator, w.dir)

	assert.Equal(t, []string{"no_gradle", "dependencies_missing"}, codesOf(v.Findings))
	assert.Equal(t, "no_gradle", refusal(w.Compile(operator, w.input())))
	assert.Equal(t, "no_gradle", refusal(w.Package(operator, w.input())))
}
