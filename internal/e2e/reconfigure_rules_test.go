package e2e

import (
	"net/http"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

func TestWebhooksFollowAReloadAndKeepWhatIsUndelivered(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	daemon := h.Serve()
	first, section := newReceiver(h, t)
	h.Configure("strategy: swap", section)
	assert.Contains(t, h.OK("reload"), "webhooks changed")
	h.OK("deploy", "v2", "--biz", h.Jar("tax", "2"))
	first.hears("activation: deploy v2 succeeded")
	awaitDelivered(h)

	first.status.Store(hanging)
	h.OK("deploy", "v3", "--biz", h.Jar("tax", "3"))
	fixture.Eventually(t, "the receiver hangs", func() bool { return first.tries.Load() == 2 })
	second, moved := newReceiver(h, t)
	h.Configure("strategy: swap", moved)
	hangUp(h, daemon)
	second.hears("activation: deploy v3 succeeded")

	h.Configure("strategy: swap", "/webhooks: [{name: chat, url_file: absent.url}]")
	h.Fails(fault.Usage, "bad_webhook", "reload")
	h.OK("rollback")
	second.hears("rollback: rollback v2 succeeded")
	assert.Empty(t, first.taken)
}

func TestApprovalRulesFollowAReloadAndVotesAreKept(t *testing.T) {
	t.Parallel()
	h := withApprovers(t, "[{layers: [domain], approvers: [lead, dba], needed: 2}]")
	h.Serve()
	h.OK("deploy", "v2", "--biz", h.Jar("tax", "2"))
	h.Edit(h.Config, "layers: [domain], approvers", "approvers")
	assert.Equal(t, []string{"app finance changed: approvals"}, rig.JSON[api.ReloadOutput](h, 0, "reload").Changes)
	awaits(h, "deploy", "v3", "--biz", h.Jar("tax", "3"))
	h.OK(h.Remote("lead", "approve", "v3")...)

	h.Edit(h.Config, "[lead, dba]", "[lead, cto]")
	h.OK("reload")
	assert.Equal(t, []string{"cto"}, awaits(h, "activate", "v3").Awaits)
	h.Fails(fault.Refused, "not_approver", h.Remote("dba", "approve", "v3")...)
	h.OK(h.Remote("cto", "approve", "v3")...)
	h.OK("activate", "v3")
}

func TestReloadsAndTokensAreAuditedOnceEach(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	before := len(audited(h))
	h.OK("token", "create", "early", "--scopes", "read")
	daemon := h.Serve()
	h.OK("token", "create", "late", "--scopes", "read")
	require.NoError(t, os.Remove(definitionOf(h, "early")))
	h.OK("reload", "--dry-run")
	hangUp(h, daemon)
	h.Refused(http.StatusForbidden, "forbidden", h.Post("tax", api.ReloadConfig.Name, ""))
	require.NoError(t, os.Remove(h.TokenFile("late")))
	h.Fails(fault.Usage, "bad_token_file", "reload")
	assert.Equal(t, []string{
		"token/create succeeded", "config/start succeeded", "config/reload succeeded", "token/create succeeded", "config/reload succeeded", "token/revoke succeeded",
		"config/reload refused forbidden", "config/reload refused bad_token_file",
	}, audited(h)[before:])
	h.OK("audit", "--verify")
}
