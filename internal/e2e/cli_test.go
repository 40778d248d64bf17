package e2e

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

func TestEveryVerbHasHelpWithExamplesAndIsDocumented(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	overview := h.OK("help")
	assert.Contains(t, overview, "Exit codes")
	manual := string(fixture.ReadFile(t, fixture.ModuleRoot(t)+"/docs/commands.md"))
	verbs := verbsIn(overview)
	require.Greater(t, len(verbs), 50)
	for _, verb := range verbs {
		help := h.OK("help", verb[1])
		assert.Contains(t, help, "Examples:\n  oodrel "+verb[1])
		assert.Equal(t, help, h.OK(verb[1], "--help"))
		assert.Regexp(t, "`(oodrel )?"+verb[1]+"[ `]", manual)
	}
	assert.Equal(t, 1, rig.JSON[api.VersionOutput](h, 0, "version").Format)
	h.Fails(fault.Usage, "no_config", "status", "--config", "absent.yaml")
}

// verbsIn reads the groups of the overview. Each verb is at index 1.
func verbsIn(overview string) [][]string {
	_, list, _ := strings.Cut(overview, "Examples:\n")
	_, list, _ = strings.Cut(list, "\n\n")
	list, _, _ = strings.Cut(list, "\nFlags:")
	verbs := regexp.MustCompile(`(?m)^  (\w+) `).FindAllStringSubmatch(list, -1)
	return slices.DeleteFunc(verbs, func(verb []string) bool { return verb[1] == "help" })
}

func TestStepsGoToTerminalsAndNeverIntoPipes(t *testing.T) {
	t.Parallel()
	script, h := fixture.Tool(t, "script"), rig.NewRunning(t)
	assert.Empty(t, h.Run("restart").Stderr)

	gate, letThrough := h.Gate("start")
	terminal := exec.Command(script, "-qefc", rig.Binary()+" deploy --biz "+h.Jar("tax", "2", "wait-for="+gate), "/dev/null")
	terminal.Env = h.Command().Env
	deploy := h.Spawn(terminal)
	fixture.Eventually(t, "the running step shows", func() bool { return strings.HasSuffix(deploy.Output(), "wait for health ...") })
	letThrough()
	result := deploy.Wait()
	assert.Zero(t, result.Code)
	assert.Regexp(t, `self-check \.\.\. [\d.]+ m?s`, result.Stdout)
}
