package release

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestJavaOptionsAreOneOnEachLine(t *testing.T) {
	options, err := parseJavaOptions("# heap\r\n -Xmx1g \r\n\r\n-Dmotto=a b\n--add-opens=java.base/java.lang=ALL-UNNAMED")
	require.NoError(t, err)
	assert.Equal(t, []string{"-Xmx1g", "-Dmotto=a b", "--add-opens=java.base/java.lang=ALL-UNNAMED"}, options)
	for _, line := range []string{"hunter", "-Xmx1g -Xms1g", "-Da=1 -Db=hunter", "--add-opens a/b=c", "-Da=\x00"} {
		_, err := parseJavaOptions("-ea\n" + line)
		require.ErrorContains(t, err, "line 2")
		assert.NotContains(t, err.Error(), "hunter")
	}
}

func FuzzJavaOptions(f *testing.F) {
	f.Add("-Xmx1g\n# a\n-Da=b c\r\n")
	f.Fuzz(func(t *testing.T, content string) {
		options, _ := parseJavaOptions(content)
		for _, option := range options {
			assert.True(t, strings.HasPrefix(option, "-") && !strings.ContainsAny(option, "\x00\r\n"), option)
		}
	})
}
