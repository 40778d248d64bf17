package e2e

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/rig"
)

func TestNullOrEmptyFieldNeverWidensAnOperation(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	h.OK("deploy", "v2", "--biz", h.Jar("tax", "2"))
	h.AddToken("admin", scopesKey(allScopes...))
	h.AddToken("shipper", "scopes: [push, fleet]")
	h.Serve()
	before := h.Snapshot()
	refused := func(name string, answer rig.Answer) {
		t.Helper()
		assert.Contains(t, h.Refused(http.StatusBadRequest, "bad_request", answer).Message, fmt.Sprintf("%q is empty", name))
	}
	refused("jar", h.Post("ci", "release/rollback", `{"jar": null}`))
	refused("Jar", h.Post("ci", "release/rollback", `{"Jar": null}`))
	refused("jar", h.Post("ci", "release/rollback", `{"jar": ""}`))
	refused("dry_run", rig.Do(h.Push("ci", "biz=@"+h.Jar("tax", "3"), "activate=true", "dry_run=")))
	for _, spec := range api.Table() {
		schema, err := api.SchemaOf(spec.Input)
		require.NoError(t, err)
		token := "admin"
		if schema.Properties["signatures"] != nil { // it uploads
			token = "shipper"
		}
		for name, field := range schema.Properties {
			switch {
			case name == "app" || name == "cursor" || name == "after":
			case spec.Method == http.MethodGet:
				refused(name, rig.Do(h.Request(token, spec.Method, spec.Name+"?"+name+"=", nil)))
			case field.Types == nil && field.Type != "object": // else it may be null
				refused(name, h.Post(token, spec.Name, `{"`+name+`": null}`))
			}
		}
	}
	assert.Equal(t, before, h.Snapshot())
	answer := h.Post("ci", "release/rollback", `{"app": null, "allow": null, "wait": null, "meta": null, "dry_run": true}`)
	assert.Equal(t, http.StatusOK, answer.Status, answer.Body)
}
