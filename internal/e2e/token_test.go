package e2e

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/internal/disk"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

func definitionOf(h *rig.Host, name string) string { return h.Config + ".tokens/" + name + ".yaml" }

func TestCreatedTokenWorksAtOnceAndIsRevokedByItsFile(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t, "# 税务", "keep: 5   # enough")
	target := h.File("kept elsewhere.yaml", fixture.ReadFile(t, h.Config))
	require.NoError(t, os.Chmod(target, 0o640))
	require.NoError(t, os.Remove(h.Config))
	require.NoError(t, os.Symlink(target, h.Config))
	before := string(fixture.ReadFile(t, target))

	early := rig.JSON[api.TokenOutput](h, 0, "token", "create", "early", "--scopes", "read")
	assert.Equal(t, api.TokenOutput{Name: "early", SecretFile: h.TokenFile("early"), Config: h.Config, DefinitionFile: definitionOf(h, "early")}, early)
	h.Serve()
	assert.Contains(t, h.OK("token", "create", "team", "--scopes", "push,operate", "--apps", "finance", "--layers", "biz", "--jars", "tax*"), "to revoke it")
	h.OK(h.Remote("early", "status")...)
	h.OK(h.Remote("team", "deploy", "--biz", h.Jar("tax", "2"))...)
	h.Fails(fault.Refused, "forbidden", h.Remote("team", "deploy", "--biz", h.Jar("expenses", "2"))...)
	for path, mode := range map[string]os.FileMode{h.TokenFile("team"): 0o600, definitionOf(h, "team"): 0o640, target: 0o640, h.Config: os.ModeSymlink | 0o777} {
		info, err := os.Lstat(path)
		require.NoError(t, err)
		assert.Equal(t, mode, info.Mode(), path)
	}

	require.NoError(t, os.Remove(definitionOf(h, "team")))
	require.NoError(t, os.Remove(definitionOf(h, "early")))
	assert.Equal(t, before, string(fixture.ReadFile(t, target)))
	assert.Contains(t, h.OK("reload"), "token team revoked")
	h.Fails(fault.Refused, "unauthorized", h.Remote("team", "rollback")...)
	h.Fails(fault.Refused, "token_exists", "token", "create", "team", "--scopes", "read")
}

func TestRefusedTokenLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	h.Serve()
	h.Edit(h.Config, "listen:", "limits: {request_time: 1m}\nlisten:")
	before := fixture.ReadFile(t, h.Config)
	files, err := os.ReadDir(h.Dir)
	require.NoError(t, err)
	for code, commands := range map[string][][]string{
		"bad_token": {{"a"}, {"../a", "--scopes", "read"}, {"a", "--scopes", "root"}, {"a", "--scopes", "read", "--apps", "hr"}, {"a", "--scopes", "read", "--apps", ""}, {"a", "--scopes", "push", "--jars", "["}},
		"usage":     {{"a", "--scopes", "read", "--app", "finance"}, {"a", "--scopes", "read", "--host", h.URL("")}},
	} {
		for _, command := range commands {
			h.Fails(fault.Usage, code, append([]string{"token", "create"}, command...)...)
		}
	}
	h.Fails(fault.Refused, "token_exists", "token", "create", "ci", "--scopes", "read")
	assert.Contains(t, h.Fails(fault.Refused, "restart_needed", "token", "create", "a", "--scopes", "read").Message, "no token was created")
	assert.Equal(t, before, fixture.ReadFile(t, h.Config))
	after, err := os.ReadDir(h.Dir)
	require.NoError(t, err)
	assert.Equal(t, fmt.Sprint(files), fmt.Sprint(after))
}

func TestTokensCreatedAtOnceAllArrive(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	h.Serve()
	names := strings.Fields("a b c d e")
	var creators sync.WaitGroup
	for _, name := range names {
		creators.Go(func() { assert.Empty(t, h.Run("token", "create", name, "--scopes", "read").Stderr) })
	}
	creators.Wait()
	for _, name := range names {
		h.OK(h.Remote(name, "status")...)
	}
}

func TestRootCreatesATokenThatAnUnprivilegedDaemonCanRead(t *testing.T) {
	t.Parallel()
	nobody, h := rig.Nobody(t), rig.New(t)
	h.Configure("strategy: swap")
	require.NoError(t, os.Mkdir(h.State, 0o755))
	require.NoError(t, os.Chown(h.State, nobody.UID, nobody.GID))
	require.NoError(t, os.Chown(h.Config, 0, nobody.GID))
	require.NoError(t, os.Chmod(h.Config, 0o640))
	h.OK("token", "create", "early", "--scopes", "read")
	h.As = nobody
	h.Fails(fault.Failed, "permission_denied", "token", "create", "own", "--scopes", "read")
	daemon := h.Serve()
	h.As = nil
	h.OK("token", "create", "late", "--scopes", "read")
	h.OK(h.Remote("early", "status")...)
	h.OK(h.Remote("late", "status")...)
	info, err := os.Stat(h.Config)
	require.NoError(t, err)
	uid, gid := disk.Owner(info)
	assert.Equal(t, []int{0, nobody.GID}, []int{uid, gid})
	secret, err := config.ReadSecret(h.TokenFile("late"))
	require.NoError(t, err)
	assert.NotContains(t, daemon.End(syscall.SIGTERM).Stderr, secret)
}
