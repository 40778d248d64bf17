package e2e

import (
	"encoding/json"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

func TestEachSaveServesAndABadOneChangesNothing(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	h.Configure("strategy: swap", "health: {timeout: 5m}", h.SandboxSection(h.MirrorKey()))
	h.OK("deploy", "v1", "--dir", fixture.Finance(t).Tree)
	h.Serve()
	dir := h.ExampleWorkspace()
	h.OK("sandbox", "provision", dir)
	sources := dir + "/biz/tax/src/main/java/com/example/finance/tax/"
	dev := h.Develop(dir)
	tax := func() string { return dev.Get("/finance/tax?amount=100").Body }
	require.Contains(t, tax(), `"result":19.00`)
	assert.Equal(t, 400, dev.Way.Ask("GET /").Status, "under another host's name")

	h.Edit(sources+"SalesTax.java", "multiply(rate)", "multiply(rate).add(BigDecimal.ONE)")
	dev.Await(rig.Served, 2)
	assert.Contains(t, tax(), `"result":20.00`)

	h.Edit(sources+"SalesTax.java", "add(BigDecimal.ONE)", "add(BigDecimal.ONCE)")
	dev.Await("biz/tax/src/main/java/com/example/finance/tax/SalesTax.java:34:52: error", 1)
	assert.Contains(t, tax(), `"result":20.00`)

	fixture.WriteFile(t, sources+"Needy.java", []byte(`package com.example.finance.tax;
		@org.springframework.stereotype.Service class Needy { interface Absent {} Needy(Absent absent) {} }`))
	h.Edit(sources+"SalesTax.java", "add(BigDecimal.ONCE)", "add(BigDecimal.TEN)")
	dev.Await("missing_bean", 1)
	assert.Contains(t, tax(), `"result":20.00`)

	h.Edit(sources+"Needy.java", "Needy(Absent absent) {}", `Needy() { throw new IllegalStateException("not " + "today"); }`)
	dev.Await("not today", 1)
	assert.Contains(t, tax(), `"result":20.00`)

	require.NoError(t, os.Remove(sources+"Needy.java"))
	dev.Await(rig.Served, 3)
	assert.Contains(t, tax(), `"result":29.00`)

	assert.NotContains(t, dev.Output(), "a deploy would")
	assert.NotContains(t, dev.Output(), "part of the platform")
	h.Edit(dir+"/platform/src/main/resources/application.properties", "server.", "unused=1\nserver.")
	dev.Await(rig.Served, 4)
	assert.Contains(t, dev.Output(), "is changed, but is part of the platform")

	h.OK("workspace", "bind", dir)
	h.Edit(sources+"SalesTax.java", "add(BigDecimal.TEN)", "add(BigDecimal.ONE)")
	dev.Await(rig.Served, 5)
	require.NoError(t, os.Remove(sources+"InvoiceController.java"))
	dev.Await(rig.Served, 6)
	quick := rig.JSON[api.Job](h, 0, "dev", dir, "--once")
	assert.Empty(t, quick.Jars, "it has only compiled")
	assert.Subset(t, warningsOf(quick), []string{"guardrail", "jar_left_out"})

	assert.Equal(t, []string{"v1:active"}, h.Releases())
	assert.Len(t, h.History(), 1)
	assert.Len(t, rig.JSON[api.JobsOutput](h, 0, "job").Jobs, 3, "the provision, and the first round and the last")
	dev.End(syscall.SIGINT)
	assert.EqualValues(t, "unchanged", rig.JSON[api.Job](h, 0, "stop", "--workspace", dir).Outcome, "it has ended with the command")
	t.Log(dev.Output())
}

func TestAnAgentGetsARoundAsOneCall(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	h.Configure("strategy: swap", h.SandboxSection(""))
	h.OK("deploy", "v1", "--dir", h.LightTree())
	h.Serve()
	dir := shellProject(h, "a", "build", "mkdir -p target; cp tax.jar target/")
	agent := h.Agent(h.OverHTTP("builder"), "")
	for _, version := range []string{"2.0", "3.0"} {
		fixture.WriteFile(t, dir+"/tax.jar", fixture.BizJar(t, "tax", version))
		var job api.Job
		require.NoError(t, json.Unmarshal([]byte(agent.OK("dev", `{"workspace": "`+dir+`", "try": {"path": "/biz/tax"}}`)), &job))
		require.NotNil(t, job.Answer)
		assert.Equal(t, version, job.Answer.Body)
	}
	assert.Contains(t, h.OK("dev", dir, "--once", "--try", "GET /absent"), "HTTP 404")
}

func TestDevFollowsItsWorkspaceAndTheActiveRelease(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	h.Configure("strategy: swap", h.SandboxSection(""))
	h.OK("deploy", "v1", "--dir", h.LightTree())
	h.Serve()
	dir := shellProject(h, "a", "build", "mkdir -p target; cp tax.zip target/tax.jar")
	h.OK("sandbox", "provision", dir)
	fixture.WriteFile(t, dir+"/tax.zip", fixture.BizJar(t, "tax", "2.0"))
	dev := h.Develop(dir)
	second := rig.JSON[api.Job](h, 0, "dev", dir, "--once")
	assert.Empty(t, warningsOf(second))
	assert.NotEmpty(t, h.OK("logs", "--channel", "app", "--workspace", dir))
	assert.NotEmpty(t, h.OK("logs", "--channel", "app", "--job", second.ID))

	h.OK("deploy", "v2", "--biz", h.Jar("tax", "5.0"), "--biz", h.Jar("expenses", "5.0"))
	dev.Await(rig.Served, 2)
	assert.Equal(t, "5.0", dev.Get("/biz/expenses").Body)

	anew := rig.JSON[api.Job](h, 0, "start", "--workspace", dir)
	assert.Contains(t, warningsOf(anew), "stale_base")
	assert.Equal(t, "2.0", dev.Get("/biz/tax").Body)
	dev.End(syscall.SIGINT)
}

func warningsOf(job api.Job) (found []string) {
	for _, finding := range job.Findings {
		if finding.Severity == fault.SeverityWarning {
			found = append(found, finding.Code)
		}
	}
	return found
}
