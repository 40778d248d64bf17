package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/digest"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

// Everything of the other app has this word in it.
const otherApp = "salaries"

func TestTokenForOneAppSeesNothingOfAnotherInAnyOperation(t *testing.T) {
	t.Parallel()
	h := newBuilder(t, "")
	require.NoError(t, os.Mkdir(h.Dir+"/second", 0o755))
	h.Edit(h.Config, "apps:\n", fmt.Sprintf("apps:\n  %s: {home: %s/second, strategy: swap}\n", otherApp, h.Dir))
	h.AddToken("limited", "scopes: [read, push, operate, build, approve], apps: [finance]")
	h.AddToken("uploader", "scopes: [read, push], apps: [finance]")
	h.Serve()
	for _, app := range []string{"finance", otherApp} {
		h.OK("deploy", "v1", "--app", app, "--dir", h.PlainTree())
	}
	jar := h.Jar(otherApp, "1")
	deployed := rig.JSON[api.Operation](h, 0, "deploy", "--app", otherApp, "--biz", jar)
	failing := "echo " + otherApp + "; exit 1"
	bound, unbound := shellProject(h, otherApp+"-bound", "test", failing, "package", failing), shellProject(h, "unbound", "test", failing, "package", failing)
	h.OK("workspace", "bind", bound, "--app", otherApp)
	h.Run("test", bound)
	h.Run("test", unbound)
	h.Run("build", unbound, "--deploy", "--app", otherApp)
	jobs := rig.JSON[api.JobsOutput](h, 0, "job").Jobs
	require.Len(t, jobs, 3)

	inputs := []map[string]string{{}, {"id": deployed.ID}, {"channel": "build"}, {"channel": "agent"}, {"workspace": unbound, "channel": "build"}, {"workspace": h.Dir + "/workspaces"}}
	for _, job := range jobs {
		inputs = append(inputs, map[string]string{"id": job.ID}, map[string]string{"job": job.ID})
	}
	for _, spec := range api.Table() {
		for _, input := range inputs {
			answer := rig.Do(requestWith(h, spec, input))
			assert.NotContains(t, answer.Body, otherApp, "%s %v", spec.Name, input)
		}
		// What the caller has named itself may be repeated, but nothing is done with it.
		for _, input := range []map[string]string{{"app": otherApp}, {"workspace": bound}, {"workspace": bound, "path": "test.sh"}} {
			answer := rig.Do(requestWith(h, spec, input))
			assert.True(t, answer.Status >= http.StatusBadRequest || strings.Contains(answer.Body, "forbidden"), "%s %v: %s", spec.Name, input, answer.Body)
		}
	}
	assert.NotContains(t, h.Scrape("limited").Body, otherApp)

	sum := digest.Bytes(fixture.ReadFile(t, jar))
	assert.Contains(t, h.Post("uploader", "release/missing", `{"sha256": ["`+sum+`"]}`).Body, sum)
	stored := `{"release": "v9", "stored": [{"role": "biz", "name": "x-1.jar", "sha256": "` + sum + `"}]}`
	assert.Equal(t, fault.Refused, h.Refused(http.StatusConflict, "missing_object", h.Post("uploader", "release/prepare", stored)).Exit)
}

func requestWith(h *rig.Host, spec api.Spec, input map[string]string) *http.Request {
	if spec.Method == http.MethodPost {
		body, err := json.Marshal(input)
		require.NoError(h.T, err)
		return h.Request("limited", spec.Method, spec.Name, strings.NewReader(string(body)))
	}
	query := url.Values{}
	for name, value := range input {
		query.Set(name, value)
	}
	return h.Request("limited", spec.Method, spec.Name+"?"+query.Encode(), nil)
}
