package gate

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAFileIsHiddenOnlyIfSomethingIsLost(t *testing.T) {
	const plain = "application.properties"
	for _, c := range []struct {
		name, winner, loser string
		lost                bool
	}{
		{plain, "a=1", "", false},
		{plain, "a=1", "# none", false},
		{plain, "b=2\na=1", "a = 1\r\n", false},
		{plain, "", "a=", true},
		{plain, "a=1", "a=2", true},
		{"application.yml", "a: {b: 1}", "a:\n  b: 1", false},
		{"application.yml", "a: 1", "a: 1\n---\nb: 2", true},
		{"application.yml", "a: 1\nspring.config.activate.on-profile: dev", "a: 1", true},
		{"templates/a.html", "a\r\nb\r\n", "a\nb", false},
		{"templates/a.html", "a b", "a\nb", true},
		{"a-dictionary.txt", "a=1\r\n", "a=1\n", false},
		{"a-dictionary.txt", "a=1", "b=2", true},
	} {
		base := layout{"lib/domain/finance.jar": textEntry(c.name, c.loser)}
		got := briefOutcome(t, base, base.with(taxJar, textEntry(c.name, c.winner)))
		assert.Equal(t, c.lost, slices.Contains(got, "error hidden_resource"), c)
	}
}
