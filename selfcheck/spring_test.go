package selfcheck

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyAComponentWithoutAConditionCounts(t *testing.T) {
	const service, profile = "org/springframework/stereotype/Service", "org/springframework/context/annotation/Profile"
	defined := map[string][]string{"own/Biz": {service, "java/lang/annotation/Retention", "own/Biz"}, "own/Dev": {profile}}
	for name, c := range map[string]struct {
		classes [][]string
		want    int
	}{
		"plain":                  {[][]string{{service, "jakarta/inject/Named"}}, 1},
		"its own stereotype":     {[][]string{{"own/Biz"}}, 1},
		"an entity":              {[][]string{{"jakarta/persistence/Entity"}}, 0},
		"one of two conditional": {[][]string{{service, profile}, {service}}, 1},
		"its own condition":      {[][]string{{service, "own/Dev"}}, 0},
		"an unknown annotation":  {[][]string{{service, "library/WhenEnabled"}}, 0},
		"imported on condition":  {[][]string{{service}, {profile, "org/springframework/context/annotation/Import"}}, 0},
	} {
		var jar declarations
		for _, annotations := range c.classes {
			jar.classes = append(jar.classes, annotatedClass{annotations: annotations})
		}
		assert.Len(t, jar.components(defined), c.want, name)
	}
}

func TestAJarIsReadOnceForItsDigest(t *testing.T) {
	var cache declarationCache
	source, err := statFile("a.jar", "spring_test.go")
	require.NoError(t, err)
	source.sha256 = "same"
	_, err = cache.of(source)
	require.NoError(t, err)
	_, err = cache.of(&file{source: "absent", sha256: "same"})
	require.NoError(t, err)
	_, err = cache.of(&file{source: "absent", sha256: "other"})
	assert.ErrorIs(t, err, errUnsteady)
}
