package guardrail

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
	"oodrel/sandbox/files"
)

func TestKnowledgeIsJudgedAlikeInSourceAndJar(t *testing.T) {
	const words, flow = "a-dictionary.txt", "expense.json"
	sources := map[string]string{
		words: "报销人=reimburseUser\n金额=amount\n",
		flow: `{"definitionId": "expense", "version": 1, "activities": [{"activityId": "a", "agentType": "LLM"}, {"activityId": "b", "agentType": "HUMAN"}],
			"transitions": [{"from": "a", "to": "b", "condition": "amount > 500"}]}`,
		"other.json": `{"a": 1}`,
	}
	for _, c := range []struct{ file, old, replacement, want string }{
		{words, sources[words], "金额 = amount\r\n日期=date\r\n报销人=reimburseUser", "add: "},
		{words, "金额=amount", "金额=amount\n报销人=payee", "modify: 报销人 gains the second meaning payee"},
		{words, "金额=amount", "", "modify: the entry 金额=amount is lost"},
		{flow, `1, "activities": [`, `2, "activities": [{"activityId": "c", "agentType": "LLM"}, `, "add: "},
		{flow, `500"}`, `500"}, {"from": "b", "to": "a"}`, "add: "},
		{flow, `500"}`, `500"}, {"from": "a", "to": "a"}`, "modify: the flow expense has a loop with no HUMAN step: a -> a"},
		{flow, "500", "50000", "modify: a value of the edge expense/a -> b is changed"},
		{flow, "]}", "", "modify: its JSON is cut short"},
		{"other.json", "1", "2", "modify: "},
	} {
		old, jars := sources[c.file], [2]string{t.TempDir() + "/old.jar", t.TempDir() + "/new.jar"}
		next := strings.Replace(old, c.old, c.replacement, 1)
		for i, source := range []string{old, next} {
			fixture.WriteFile(t, jars[i], fixture.Jar(t, "a:b:1", fixture.Entry{Name: c.file, Data: []byte(source)}))
		}
		inJar, err := CompareJars(jars[0], jars[1], "domain")
		require.NoError(t, err)
		for _, changes := range [][]Change{Compare(c.file, content(old), content(next)), inJar} {
			require.Len(t, changes, 1, next)
			assert.Contains(t, string(changes[0].Kind)+": "+changes[0].Note, c.want)
		}
	}
}

func TestOnlyATestMayGainABrokenFlow(t *testing.T) {
	broken := content(`{"definitionId": "expense", "activities": [`)
	assert.Equal(t, Modify, Compare("domain/src/main/resources/a.json", files.Content{}, broken)[0].Kind)
	assert.Equal(t, Add, Compare("domain/src/test/resources/a.json", files.Content{}, broken)[0].Kind)
}
