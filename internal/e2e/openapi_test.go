package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

type openAPIDocument struct {
	Paths map[string]map[string]struct {
		Responses map[string]struct {
			Content map[string]struct{ Schema *jsonschema.Schema }
		}
	}
	Components struct{ Schemas map[string]*jsonschema.Schema }
}

func TestAnswersFitTheOpenAPIDocument(t *testing.T) {
	t.Parallel()
	h := rig.NewRunning(t)
	h.Configure(h.RunSection(""), h.SandboxSection(""), "/fleet: {name: h, nats: "+h.StartNATS(1).Keys+"}")
	h.AddToken("admin", scopesKey(allScopes...))
	h.Serve()
	fixture.Eventually(t, "the host reports", func() bool { return h.Run("fleet", "deploy", "--biz", h.Home+"/lib/biz/tax-1.0.jar").Code == 0 })
	project := shellProject(h, "a", "test", "true")
	job := rig.JSON[api.Job](h, 0, "test", project)
	h.Workspace("a", "app.jar", string(fixture.ReadFile(t, h.Home+"/app.jar")))
	h.OK("workspace", "bind", project)
	h.OK("skill", "install", writeAgentSkill(h, "greet"))
	in, fork := "?workspace="+project, rig.JSON[api.Workspace](h, 0, "workspace", "fork", project, "f").Path
	document := rig.Decode[openAPIDocument](h, http.StatusOK, rig.Fetch(h.URL("/openapi.json")))
	require.Len(t, document.Paths, len(api.Table()))
	queries := map[string]string{
		"release/show": "?release=v1", "release/diff": "?from=v1&to=v1", "operation/get": "?id=" + h.History()[0].ID,
		"workspace/stamp": in, "workspace/changes": in, "fs/open": in + "&path=test.sh", "job/get": "?id=" + job.ID,
		"release/file": "?release=v1&path=app.jar", "release/report": "?release=v1", "release/authors": "?release=v1",
		"fs/read": in + "&path=test.sh", "fs/list": in, "fs/search": in + "&pattern=.", "workspace/file": in + "&path=app.jar",
		"workspace/diff": "?workspace=" + fork, "where": "?name=tax", "skill/show": "?skill=codegen:deploy",
		"skill/read": "?skill=greet", "skill/file": "?skill=greet&path=SKILL.md",
	}
	for _, spec := range api.Table() {
		if spec.Name == api.Review.Name { // it needs a request, and so has a test of its own
			continue
		}
		responses := document.Paths[api.Prefix+spec.Name][strings.ToLower(spec.Method)].Responses
		answer := rig.Do(h.Request("admin", spec.Method, spec.Name+queries[spec.Name], nil))
		described := responses["200"]
		if answer.Status != http.StatusOK {
			require.Equal(t, http.MethodPost, spec.Method, "%s: %s", spec.Name, answer.Body)
			require.Less(t, answer.Status, 500, answer.Body)
			described = responses["default"]
		}
		require.Len(t, described.Content, 1, spec.Name)
		if file, isFile := described.Content["application/octet-stream"]; isFile {
			assert.Equal(t, "binary", file.Schema.Format)
			assert.True(t, answer.Body == string(fixture.ReadFile(t, h.Home+"/app.jar")), spec.Name)
			continue
		}
		schema, err := document.Components.Schemas[path.Base(described.Content["application/json"].Schema.Ref)].Resolve(nil)
		require.NoError(t, err)
		assert.NoError(t, schema.Validate(rig.Decode[any](h, answer.Status, answer)), spec.Name)
	}
	h.Refused(http.StatusNotFound, "no_such_request", h.Post("admin", "approval/approve", `{"request": "none"}`))
}

// The host has no workspace root, webhook or command, so no generated input can reach beyond its directory.
func TestSchemathesisFindsNoServerErrorAndNoReplyOutsideTheSchema(t *testing.T) {
	t.Parallel()
	tool := fixture.Tool(t, "schemathesis")
	h := rig.NewSwap(t)
	h.OK("deploy", "v2", "--biz", h.Jar("tax", "2"))
	h.AddToken("admin", scopesKey(allScopes...))
	daemon := h.Serve()

	settings, err := filepath.Abs("testdata/schemathesis.toml")
	require.NoError(t, err)
	run := func(args ...string) string {
		args = append([]string{"--config-file", settings, "run", h.URL("/openapi.json"), "--header", "Authorization: Bearer " + rig.Secret("admin")}, args...)
		command := exec.CommandContext(t.Context(), tool, args...)
		command.Dir, command.Env = t.TempDir(), append(os.Environ(), "NO_PROXY=*", "no_proxy=*")
		output, err := command.CombinedOutput()
		require.NoError(t, err, "%s", output)
		return string(output)
	}
	// After an eject, there would be no release to work on.
	eject := api.Prefix + api.Eject.Name
	assert.Contains(t, run("--exclude-path", eject), fmt.Sprintf("Tested: %d\n", len(api.Table())-1))
	assert.Greater(t, len(h.History()), 2, "generated requests get as far as changing something")
	h.OK("verify")
	assert.Contains(t, run("--include-path", eject), "Tested: 1\n")
	h.OK("eject", "--wait", "5m") // a generated one may be detached
	h.Refused(http.StatusUnprocessableEntity, "no_main_class", h.Post("admin", "release/adopt", `{"release": "again"}`))
	assert.NotContains(t, daemon.End(syscall.SIGTERM).Stderr, "panic")
}
