package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/config"
	"oodrel/internal/disk"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

func TestADefinitionIsEditedAndRevokedDespiteItsBackup(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	h.Serve()
	before, err := os.Stat(h.Config)
	require.NoError(t, err)
	h.OK("token", "create", "team", "--scopes", "read")
	after, err := os.Stat(h.Config)
	require.NoError(t, err)
	assert.True(t, os.SameFile(before, after) && before.ModTime().Equal(after.ModTime()), "the configuration is not written")

	definition := definitionOf(h, "team")
	fixture.WriteFile(t, definition+"~", fixture.ReadFile(t, definition))
	h.Edit(definition, "[read]", "[push]")
	assert.Contains(t, h.OK("reload"), "token team changed")
	h.Fails(fault.Refused, "forbidden", h.Remote("team", "history")...)
	require.NoError(t, os.Remove(definition))
	assert.Contains(t, h.OK("reload"), "token team revoked")
	h.Fails(fault.Refused, "unauthorized", h.Remote("team", "history")...)
}

func TestADoubtfulDefinitionIsNotTaken(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	h.OK("token", "create", "team", "--scopes", "read")
	definition := definitionOf(h, "team")
	require.NoError(t, os.Chmod(definition, 0o666))
	assert.Contains(t, h.Fails(fault.Usage, "bad_config", "serve").Message, "chmod go-w "+definition)
	require.NoError(t, os.Chmod(definition, 0o644))
	h.Serve()

	h.Edit(h.Config, "tokens:\n", "tokens:\n  - {name: team, secret_file: team.token, scopes: [operate]}\n")
	message := h.Fails(fault.Usage, "bad_config", "reload").Message
	assert.Contains(t, message, definition)
	assert.Contains(t, message, "also under `tokens`")
	h.OK(h.Remote("team", "history")...)
}

func TestATokenThatTheDaemonWouldNotReadIsNotCreated(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	h.Serve()
	alias := h.Dir + "/alias.yaml"
	require.NoError(t, os.Symlink(h.Config, alias))
	refusal := h.Fails(fault.Usage, "bad_config", "--config", alias, "token", "create", "team", "--scopes", "read")
	assert.Contains(t, refusal.Message, "beside "+h.Config)
	assert.NoDirExists(t, config.TokenDir(alias))
	assert.NoFileExists(t, h.TokenFile("team"))

	sameDir := h.Dir + "/here"
	require.NoError(t, os.Symlink(h.Dir, sameDir))
	h.OK("--config", sameDir+"/oodrel.yaml", "token", "create", "team", "--scopes", "read")
	h.OK(h.Remote("team", "status")...)
}

func TestAFailedCreationKeepsTheOtherTokens(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	h.Serve()
	h.OK("token", "create", "first", "--scopes", "read")
	h.Edit(h.Config, "listen:", "limits: {request_time: 1m}\nlisten:")
	h.Fails(fault.Refused, "restart_needed", "token", "create", "second", "--scopes", "read")
	left, err := filepath.Glob(config.TokenDir(h.Config) + "/*")
	require.NoError(t, err)
	assert.Equal(t, []string{definitionOf(h, "first")}, left)
	assert.NoFileExists(t, h.TokenFile("second"))
}

func TestRootLeavesDefinitionsToTheOwnerOfTheConfiguration(t *testing.T) {
	t.Parallel()
	nobody, h := rig.Nobody(t), rig.New(t)
	h.Configure("strategy: swap")
	require.NoError(t, os.Mkdir(h.State, 0o755))
	for _, path := range []string{h.Dir, h.State, h.Config} {
		require.NoError(t, os.Chown(path, nobody.UID, nobody.GID))
	}
	require.NoError(t, os.Chmod(h.Config, 0o660))
	h.OK("token", "create", "roots", "--scopes", "read")
	info, err := os.Stat(definitionOf(h, "roots"))
	require.NoError(t, err)
	uid, gid := disk.Owner(info)
	assert.Equal(t, []int{nobody.UID, nobody.GID}, []int{uid, gid})
	assert.Equal(t, os.FileMode(0o640), info.Mode())

	h.As = nobody
	h.Serve()
	h.OK("token", "create", "own", "--scopes", "read")
	h.OK(h.Remote("roots", "status")...)
	h.OK(h.Remote("own", "status")...)
}

func TestNoWorkspaceMayHoldThePlaceOfDefinitions(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	dir := h.Workspace("a", "pom.xml", "x")
	// With no secret beside the link and its target outside, only the absent directory is in the workspace.
	fixture.WriteFile(t, h.Config, []byte("state_dir: "+h.State+"\nsandbox: {workspace_roots: ["+filepath.Dir(dir)+"]}\n"))
	link := dir + "/oodrel.yaml"
	require.NoError(t, os.Symlink(h.Config, link))
	refusal := h.Fails(fault.Refused, "workspace_not_allowed", "--config", link, "test", dir)
	assert.Contains(t, refusal.Message, config.TokenDir(link))
}
