package runtime

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestALineReplacesOnlyTheFieldsThatItHas(t *testing.T) {
	const whole = `{"protocol":1,"binds":[{"port":80,"way":""}]}` + "\n" + `{"state":"ready","later":[1]}` + "\n"
	var facts Facts
	assert.Equal(t, len(whole), facts.fold([]byte(whole+`{"state":"fai`)), "half a line waits for its end")
	assert.Equal(t, Facts{Protocol: 1, Application: Application{State: Ready}, Binds: []Bind{{Port: 80}}}, facts)

	earlier := facts
	facts.fold([]byte(`{"binds":[{"port":80,"way":"shared"}]}` + "\n" + "noise\n"))
	assert.True(t, facts.Has(Shared))
	assert.False(t, earlier.Has(Shared))
	assert.Contains(t, facts.Problem, "cannot be read")
}

func TestASourceLeadsToItsFile(t *testing.T) {
	for source, path := range map[Source]string{
		"file:/lib/biz/tax.jar":                       "/lib/biz/tax.jar",
		"jar:file:/my%20app/%e7%a8%8e.jar!/":          "/my app/税.jar",
		"jar:file:/100%/a+b.jar!/":                    "/100%/a+b.jar",
		"jar:file:/app.jar!/BOOT-INF/classes!/":       "/app.jar",
		"jar:nested:/app.jar/!BOOT-INF/lib/tax.jar!/": "/app.jar",
	} {
		assert.Equal(t, path, source.Path(), source)
	}
}

// FuzzFacts holds that it does not matter where a read ends.
func FuzzFacts(f *testing.F) {
	f.Add([]byte(`{"protocol":1}`+"\n"+`{"jars":[{"source":"jar:file:/a%2.jar!/","routes":["GET /"]}]}`+"\n"+`{"binds":null}`+"\n{"), 20)
	f.Fuzz(func(t *testing.T, report []byte, end int) {
		var atOnce, inTwo Facts
		taken := atOnce.fold(report)
		first := inTwo.fold(report[:min(max(end, 0), len(report))])
		require.Equal(t, taken, first+inTwo.fold(report[first:]))
		require.Equal(t, atOnce, inTwo)
		for _, jar := range atOnce.Jars {
			require.LessOrEqual(t, len(jar.Source.Path()), len(jar.Source))
		}
	})
}
