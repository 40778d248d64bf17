package gate

import (
	"slices"
	"strings"
	"testing"

	"oodrel/internal/fixture"
	"oodrel/release"
	"oodrel/release/knowledge"
)

const expenseFlow = `{"definitionId": "expense", "activities": [{"activityId": "check", "agentType": "LLM"}, {"activityId": "approve", "agentType": "HUMAN"}],
	"transitions": [{"from": "check", "to": "approve"}, {"from": "approve", "to": "check"}]}`

func TestKnowledge(t *testing.T) {
	const domain, other, biz, in = "lib/domain/finance.jar", "lib/domain/hr.jar", "lib/biz/tax.jar", " lib/domain/finance.jar: "
	const wordsFile, flowFile, entry = "fields-dictionary.txt", "flows/expense.json", "报销人=reimburseUser\n"
	sources := t.TempDir()
	writeJava(t, sources, "com.acme.tax", "", "public class Pay { }")
	writeJava(t, sources, "org.library", "", "public class Parser { }")
	classes := compileDir(t, sources)
	known, flow, empty := textEntry(wordsFile, entry), textEntry(flowFile, expenseFlow), textEntry(wordsFile, "")
	withEdge := func(to string) string {
		return strings.Replace(expenseFlow, `"transitions": [`, `"transitions": [{"from": "check", "to": "`+to+`"},`, 1)
	}
	looping := textEntry(flowFile, withEdge("check"))
	paying := textEntry(flowFile, strings.Replace(expenseFlow, `"LLM"`, `"LLM", "execClass": "com.acme.tax.Pay"`, 1))
	base := layout{}.with(domain, known, flow).with(biz, classes.pick("com.acme.tax"))
	library := append(classes.pick("org.library"), textEntry("META-INF/LICENSE", "free")...)
	const inApp, unsure = " app.jar!/BOOT-INF/classes: ", " (not sure, since " + outsideDomain + ")"
	fat := func(files ...[]fixture.Entry) layout {
		return layout{release.AppJar: below(bootClasses, slices.Concat(files...))}
	}
	const loop, lost = flowFile + ": the flow expense has a loop with no HUMAN step: check -> check", "the entry 报销人=reimburseUser is lost"
	checkRules(t, nil, []ruleCase{
		{"it grows", base, base.with(domain, textEntry(wordsFile, "金额=amount\r\n"+entry), paying, textEntry("other.json", "{")), nil},
		{"emptied", base, base.with(domain, empty, flow), says("error knowledge_lost" + in + wordsFile + ": " + lost)},
		{"a loop", base, base.with(domain, known, looping), says("error unattended_loop" + in + loop)},
		{"a loop in a first release", nil, base.with(domain, looping), says("error unattended_loop" + in + loop)},
		{"a loop in a business jar", nil, layout{}.with(biz, looping), says("error unattended_loop " + biz + ": " + loop)},
		{"an edge to nowhere", base, base.with(domain, known, textEntry(flowFile, withEdge("pay"))),
			says("error dangling_edge" + in + flowFile + `: the edge expense/check -> pay names the step "pay", which the flow lacks`)},
		{"cut short", base, base.with(domain, known, textEntry(flowFile, expenseFlow[:90])),
			says("error malformed_knowledge" + in + flowFile + ": its JSON is cut short")},
		{"too large", base, base.with(domain, flow, textEntry(wordsFile, strings.Repeat("a", knowledge.MaxBytes+1))),
			says("error malformed_knowledge" + in + wordsFile + ": it is larger than 8 MiB")},
		{"moved with its old fault", base.with(domain, known, looping), base.with(domain).with(other, known, looping), nil},
		{"moved and emptied", base, base.with(domain, flow).with(other, empty), says("error knowledge_lost " + other + ": " + wordsFile + ": " + lost)},
		{"moved down and emptied", base, base.with(domain, flow).with("lib/core.jar", empty),
			says("error knowledge_lost lib/core.jar: " + wordsFile + ": " + lost)},
		{"removed", base, base.with(domain, flow), says("error knowledge_removed" + in + "the file " + wordsFile + " is removed")},
		{"a business jar's second meaning", base, base.with(biz, textEntry(wordsFile, "报销人=payee")),
			says("error hidden_resource "+biz+": "+wordsFile+" is in "+biz+", which wins, and with other content in "+domain,
				"error second_meaning "+biz+": "+wordsFile+": 报销人 gains the second meaning payee; in "+wordsFile+" it means reimburseUser")},
		{"a business jar's own words shrink", layout{biz: known}, layout{biz: empty}, nil},
		{"its class goes", base.with(domain, paying), base.with(domain, paying).with(biz),
			says("error missing_flow_class" + in + flowFile + ": the flow expense names the class com.acme.tax.Pay, which is missing")},
		{"a library's files", layout{}.with(other, library, known), layout{}.with(other, library, empty), nil},
		{"a fat jar grows", fat(known), fat(textEntry(wordsFile, entry+"金额=amount"), flow), nil},
		{"a loop in a fat jar", fat(flow), fat(looping), says("error unattended_loop" + inApp + loop)},
		{"a loop in a first fat jar", nil, fat(looping), says("warning unattended_loop" + inApp + loop)},
		{"a fat jar's old loop", fat(looping), fat(looping, known), nil},
		{"a fat jar's words shrink", fat(known), fat(empty), says("warning knowledge_lost" + inApp + wordsFile + ": " + lost + unsure)},
		{"a fat jar's word is redefined", fat(known), fat(textEntry(wordsFile, "报销人=payee")),
			says("error knowledge_lost" + inApp + wordsFile + ": the entry 报销人=reimburseUser has become 报销人=payee")},
		{"a fat jar's file goes", fat(known), fat(flow), says("warning knowledge_lost" + inApp + "the file " + wordsFile + " is removed" + unsure)},
		{"a fat jar is split", fat(known, looping), layout{}.with(domain, known).with(biz, looping), nil},
		{"a loose file", layout{"lib/domain/" + wordsFile: verbatim(entry)}, layout{"lib/domain/" + wordsFile: verbatim("")},
			says("error knowledge_lost lib/domain/" + wordsFile + ": " + lost)},
	})
}

func TestForbiddenTermInPlatformResource(t *testing.T) {
	const in = "error forbidden_term " + release.AppJar + "!/BOOT-INF/classes: "
	app := func(name, text string) layout { return layout{release.AppJar: textEntry(bootClasses+name, text)} }
	base := app("application.yml", "syntax: strict")
	checkRules(t, func(in *Input) { in.ForbiddenTerms = []string{"tax", "报销"} }, []ruleCase{
		{"in a key", base, app("application.yml", "a: b\r\ntaxRate: 19"), says(in + `application.yml has the forbidden term "tax", in line 2`)},
		{"escaped", base, app("m.properties", `title=\u62a5\u9500`), says(in + `m.properties has the forbidden term "报销", in line 1`)},
		{"in a name", base, app("static/tax.png", "\x00"), says(in + `static/tax.png has the forbidden term "tax" in its name`)},
		{"as in the base", app("a.txt", "tax"), app("a.txt", "\ntax"),
			says("warning" + in[len("error"):] + `a.txt has the forbidden term "tax", in line 2 (as in the base)`)},
		{"in no text", base, app("logo.png", "\x00 tax"), nil},
		{"in the domain", base, base.with("lib/domain/d.jar", textEntry("a.txt", "tax")), nil},
		{"in a library", base, base.with("lib/l.jar", textEntry("a.txt", "tax"), textEntry("META-INF/LICENSE", "free")), nil},
	})
}
