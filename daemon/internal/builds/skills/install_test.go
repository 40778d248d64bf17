package skills

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/config"
)

func TestNoChangeLeavesASkillWithoutWhatItNeeds(t *testing.T) {
	cfg := newHost(t)
	top := manifest("top", "1", needing(`{id: base, version: ">= 2"}`))
	base := func(version string) map[string][]byte { return manifest("base", version, "command: [base]") }

	assert.Equal(t, "skill_dependency", refusal(Install(cfg, top)))
	require.Empty(t, refusal(Install(cfg, base("2"))))
	require.Empty(t, refusal(Install(cfg, top)))
	require.Empty(t, refusal(Install(cfg, base("3"))))

	assert.Equal(t, "skill_dependency", refusal(Install(cfg, base("1"))))
	assert.Equal(t, "skill_dependency", refusal(Uninstall(cfg, "base")))
	assert.Equal(t, "3", get(t, cfg, "base").Metadata.Version)

	require.Empty(t, refusal(Uninstall(cfg, "top")))
	require.Empty(t, refusal(Uninstall(cfg, "base")))
	assert.Equal(t, "no_such_skill", refusal(Uninstall(cfg, "base")))
}

func TestASkillThatCouldNotRunBeforeHoldsUpNoOther(t *testing.T) {
	cfg := newHost(t)
	offer(t, cfg, map[string]map[string][]byte{"held": manifest("held", "1", needing("{id: maven}"))})
	assert.Empty(t, refusal(Install(cfg, manifest("lint", "1", "command: [lint]"))))
	assert.Equal(t, "not_installed", refusal(Uninstall(cfg, "held")))
}

func TestWhatCannotBeInstalled(t *testing.T) {
	cfg := newHost(t)
	with := func(size int, names ...string) map[string][]byte {
		content := manifest("lint", "1", "command: [lint]")
		for _, name := range names {
			content[name] = make([]byte, size)
		}
		return content
	}
	var many []string
	for i := range maxFiles {
		many = append(many, strconv.Itoa(i))
	}
	for name, c := range map[string]struct {
		content map[string][]byte
		code    string
	}{
		"no manifest":    {nil, "bad_skill"},
		"an operation":   {manifest("lint", "1", "operation: deploy"), "bad_skill"},
		"a path":         {with(1, "../run.sh"), "bad_skill"},
		"too many bytes": {with(config.MaxSkillBytes/2, "a", "b"), "bad_skill"},
		"too many files": {with(1, many...), "bad_skill"},
		"a built-in id":  {manifest("codegen:test", "2", "command: [test]"), "skill_exists"},
	} {
		assert.Equal(t, c.code, refusal(Install(cfg, c.content)), name)
	}
	assert.Len(t, Load(cfg).List().Skills, 6)
}
