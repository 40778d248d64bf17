package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"oodrel/internal/fault"
)

// A line that is accepted gets as far as the configuration, which is absent.
func errorCodeOf(t *testing.T, line string) string {
	args := []string{"--config", t.TempDir() + "/absent.yaml"}
	for _, word := range strings.Fields(line) {
		args = append(args, strings.Trim(word, "'"))
	}
	err := new(cli).execute(args)
	if err == nil {
		return ""
	}
	return fault.From(err).Code
}

func TestWrongCommandLinesAreUsageErrors(t *testing.T) {
	for _, line := range []string{
		"", "rolback", "rolback --help", "help rolback", "fleet", "fleet bogus", "completion csh",
		"--jar tax rollback", "--dry-run pin prune",
		"status extra", "show", "fs read .", "fleet status --detach",
		"rollback --jar a --jar b", "status --app a --app b", "fs --from 1 read . a --from 2",
		"rollback ''", "rollback -- ''", "rollback --jar ''", "--app '' status", "test -- ''", "test . extra",
	} {
		assert.Equal(t, "usage", errorCodeOf(t, line), line)
	}
}

func TestFlagsStandOnEitherSideOfASubcommand(t *testing.T) {
	for _, line := range []string{
		"--json status", "status --json --json", "--app a status --app b", "rollback --allow a --allow b",
		"workspace --force push .", "workspace push --force .", "fleet --jar tax --detach rollback", "fs -n 3 search . x",
		"fs edit . a --old x --new ''", "test . -- ''", "sandbox run --workspace . -- echo '' --app a --app b",
	} {
		assert.Equal(t, "no_config", errorCodeOf(t, line), line)
	}
}

func TestAJarFlagTakesTheJarsThatFollowIt(t *testing.T) {
	for line, want := range map[string]string{
		"deploy --biz a.jar b.jar v1 c.jar": "deploy --biz a.jar --biz b.jar v1 c.jar",
		"deploy --domain=a.jar b.jar":       "deploy --domain=a.jar --domain b.jar",
		"build . -- --biz a.jar b.jar":      "build . -- --biz a.jar b.jar",
	} {
		assert.Equal(t, strings.Fields(want), repeatJarFlags(strings.Fields(line)))
	}
}
