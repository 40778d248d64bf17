package sharing

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"oodrel/daemon/internal/jvm/keeper"
	"oodrel/internal/fixture"
)

func TestWhatKeepsTheLauncher(t *testing.T) {
	jdk := t.TempDir()
	java := jdk + "/bin/java"
	fixture.WriteFile(t, java, nil)
	fixture.WriteFile(t, jdk+"/release", []byte(`JAVA_VERSION="17.0.15"`))
	for reason, spec := range map[string]keeper.Spec{
		"options have -javaagent":      {Argv: []string{java}, Env: []string{"JAVA_TOOL_OPTIONS=-javaagent:apm.jar"}},
		"options have @":               {Argv: []string{java, "-Xmx1g", "@options"}},
		"options have _OPTIONS=@":      {Argv: []string{java}, Env: []string{"JDK_JAVA_OPTIONS=@options"}},
		"options have -Djdk.util.jar.": {Argv: []string{java, "-Djdk.util.jar.version=8"}},
		`a state_dir without " "`:      {Argv: []string{java, "-Dmail=ops@example.com"}, Tree: "/my state/releases/v1"},
		`a state_dir without "状"`:      {Argv: []string{java}, Tree: "/状态/releases/v1"},
	} {
		command, err := Store("").Command(spec, nil, nil)
		assert.ErrorContains(t, err, reason)
		assert.Equal(t, spec.Argv, command, reason)
	}
}
