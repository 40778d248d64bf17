package runtime

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
)

// TestPatchedClassesVerifyAndDamagedOnesOnlyThrow hooks every method of a real library.
func TestPatchedClassesVerifyAndDamagedOnesOnlyThrow(t *testing.T) {
	jars := fixture.Dependencies(t, fixture.Boot, "com.fasterxml.jackson.core:jackson-databind")
	sources := t.TempDir()
	require.NoError(t, os.CopyFS(sources, os.DirFS("src")))
	require.NoError(t, os.CopyFS(sources, os.DirFS("testdata")))

	args := append([]string{"-Xmx256m", "-cp", fixture.Compile(t, sources), "dev.oodrel.runtime.PatchAll"}, jars...)
	output, err := exec.Command(fixture.Tool(t, "java"), args...).CombinedOutput()
	require.NoError(t, err, "%s", output)
	var verified, refused int
	_, err = fmt.Sscanf(string(output), "%d verified, %d refused", &verified, &refused)
	require.NoError(t, err, "%s", output)
	assert.Greater(t, verified, 1000)
	assert.Greater(t, refused, 1000)
}
