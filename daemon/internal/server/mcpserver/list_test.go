package mcpserver

import (
	"encoding/json"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
)

// listFor is the list of a token that is limited to some layers and workspaces.
func listFor(t *testing.T, scopes []config.Scope) (tools []*mcp.Tool, instructions string) {
	self := api.WhoamiOutput{Scopes: scopes, Apps: []string{"finance"}}
	for _, spec := range api.Table() {
		if !spec.Usable(scopes, api.ToStart|api.ToProvision|api.AnApp|api.AWorkspace|api.ApprovalRules) {
			self.Unusable = append(self.Unusable, spec.Name)
		}
	}
	server, err := New("1", self, nil)
	require.NoError(t, err)
	near, far := mcp.NewInMemoryTransports()
	_, err = server.Connect(t.Context(), far, nil)
	require.NoError(t, err)
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), near, nil)
	require.NoError(t, err)
	defer session.Close()
	listed, err := session.ListTools(t.Context(), nil)
	require.NoError(t, err)
	return listed.Tools, session.InitializeResult().Instructions
}

func TestAnAgentsListStaysShort(t *testing.T) {
	tools, instructions := listFor(t, LocalScopes)
	listed, err := json.Marshal(tools)
	require.NoError(t, err)
	// BenchmarkMCPTokens finds 4.3 bytes to a token.
	assert.Less(t, len(listed)+len(instructions), 14_500, "this is near 3,500 tokens: put something into rareTools or rareFields")
}

func TestListedSchemasAreValidAndOfferTheDryRun(t *testing.T) {
	tools, _ := listFor(t, api.Whoami.Scopes)
	box := toolbox{specs: api.Table()}
	for _, tool := range tools {
		var schema jsonschema.Schema
		data, err := json.Marshal(tool.InputSchema)
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(data, &schema))
		_, err = schema.Resolve(nil)
		require.NoError(t, err, tool.Name)
		assert.NotEmpty(t, tool.Description, tool.Name)
		assert.Nil(t, schema.AdditionalProperties, "%s must take the fields that it does not list", tool.Name)
		for _, name := range schema.Required {
			assert.Contains(t, schema.Properties, name, tool.Name)
		}
		if spec, isOperation := box.find(tool.Name); isOperation {
			_, rehearses := spec.Input.FieldByName("DryRun")
			assert.Equal(t, rehearses, schema.Properties["dry_run"] != nil, tool.Name)
		}
	}
}

func TestNoOperationHasAFieldOrANameOfTheServersOwn(t *testing.T) {
	for _, spec := range api.Table() {
		schema, err := api.SchemaOf(spec.Input)
		require.NoError(t, err)
		assert.NotContains(t, schema.Properties, fullField, spec.Name)
		assert.NotContains(t, spec.Name, "tool/")
	}
}
