package guardrail

import (
	"strings"

	"oodrel/release/knowledge"
	"oodrel/sandbox/files"
)

// compareKnowledge judges a dictionary or a flow by the gate's rules. Without a change, the file is judged like any other.
func compareKnowledge(name string, old, next files.Content, whole Change) (changes []Change) {
	isFixture := strings.Contains("/"+name, "/src/test/") && !strings.Contains("/"+name, "/src/main/") // a test may need a broken flow
	if isFixture || !knowledge.MayHold(name) || !next.Exists() || !old.Whole() || !next.Whole() {
		return nil
	}
	modify := func(note string) { changes = append(changes, Change{Kind: Modify, Subject: whole.Subject, Note: note}) }
	before, after := knowledge.Read(name, old.Data), knowledge.Read(name, next.Data)
	for _, p := range knowledge.Judge(knowledge.Side{Files: []*knowledge.File{before}}, knowledge.Side{Files: []*knowledge.File{after}}) {
		if !p.Doubtful {
			modify(p.Message)
		}
	}
	if changes != nil || !before.IsKnowledge() || before.Err != nil {
		return changes
	}
	for _, part := range knowledge.Altered(before, after) {
		modify("a value of " + part + " is changed or taken out")
	}
	if changes == nil {
		return []Change{{Kind: Add, Subject: whole.Subject}}
	}
	return changes
}
