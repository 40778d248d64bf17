package properties

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func read(t *testing.T, name, content string) []Source {
	sources, err := Read(name, []byte(content))
	require.NoError(t, err)
	return sources
}

func TestAValueIsSureOnlyIfNoProfileOrOtherSourceCouldChangeIt(t *testing.T) {
	sources := read(t, "application.yml", "a: {max-rate: 1, list: [x, y], both: 1, from: '${b}'}\n---\nspring.config.activate.on-profile: dev\nc: 3")
	sources = append(sources, read(t, "config/application-prod.properties", "d=4\r\na.both=2")...)
	sources = append(sources, OfCommand([]string{"java", "-De=5", "--f=6"}, []string{"ACME_MAXSIZE=7", "JAVA_TOOL_OPTIONS=-Dg=8"}))
	set := Join(sources, "")
	for name, want := range map[string]string{"a.maxRate": "1", "a.list": "x,y", "a.list[1]": "y", "e": "5", "f": "6", "acme.max-size": "7", "g": "8", "unset": ""} {
		value, sure := set.Value(name)
		assert.Equal(t, []any{want, true}, []any{value, sure}, name)
	}
	for _, name := range []string{"c", "d", "a.both", "a.from"} {
		_, sure := set.Value(name)
		assert.True(t, set.Has(name) && !sure, name)
	}
}

func TestOtherPlacesLeaveThePropertiesUnknown(t *testing.T) {
	for _, source := range []Source{
		read(t, "application.properties", "spring.config.import=nacos:a")[0], OfCommand([]string{"@options"}, nil), OfCommand(nil, []string{"SPRING_APPLICATION_JSON={}"}),
	} {
		assert.NotEmpty(t, Join([]Source{source}, "").Unknown, source)
	}
}

func FuzzRead(f *testing.F) {
	f.Add("a: &x [1, {b: 2}]\nc: *x\n---\n1: ~")
	f.Fuzz(func(t *testing.T, content string) {
		sources, _ := Read("application.yml", []byte(content))
		set := Join(sources, "")
		for _, source := range sources {
			for name := range source.Values {
				require.True(t, set.Has(name))
			}
		}
	})
}
