package knowledge

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
)

const (
	dictionary, flowFile = "fields-dictionary.txt", "expense.json"
	entries              = "报销人=reimburseUser\n金额=amount\n发票\n"
)

// plain writes a flow from steps such as "a:HUMAN" and edges such as "a>b".
func plain(parts string) string {
	var steps, edges []string
	for part := range strings.FieldsSeq(parts) {
		if from, to, isEdge := strings.Cut(part, ">"); isEdge {
			edges = append(edges, fmt.Sprintf(`{"from": %q, "to": %q, "direction": "FORWARD"}`, from, to))
			continue
		}
		id, agent, _ := strings.Cut(part, ":")
		steps = append(steps, fmt.Sprintf(`{"activityId": %q, "agentType": %q}`, id, agent))
	}
	return fmt.Sprintf("{\"definitionId\": \"expense\",\n\"activities\": [%s],\n\"transitions\": [%s]}\n", strings.Join(steps, ","), strings.Join(edges, ","))
}

func side(name, source string) Side {
	lacks := func(class string) bool { return strings.Contains(class, "Gone") }
	return Side{Files: []*File{Read(name, []byte(source))}, Lacks: lacks}
}

func briefly(problems []Problem) string {
	var lines []string
	for _, p := range problems {
		lines = append(lines, map[bool]string{true: "perhaps "}[p.Doubtful]+p.Message)
	}
	return strings.Join(lines, " | ")
}

func encode(t testing.TB, as encoding.Encoding, source string) string {
	encoded, err := as.NewEncoder().String(source)
	require.NoError(t, err)
	return encoded
}

func TestDictionaryOnlyGrows(t *testing.T) {
	for _, c := range []struct{ name, before, after, want string }{
		{"new entries in any order", entries, "日期=date\n发票\n金额=amount\n申请人=reimburseUser\n报销人=reimburseUser\n金额=amount", ""},
		{"a keyword's first meaning", "发票", "发票=invoice", ""},
		{"emptied", "报销人=reimburseUser\n发票", "", "the entry 报销人=reimburseUser is lost | the entry 发票 is lost"},
		{"commented out", "C#=sharp", "#C#=sharp", "the entry C#=sharp is lost"},
		{"another meaning", "a=b", "a=c", "the entry a=b has become a=c"},
		{"a second meaning above", "a=b", "a=c\na=b", "a gains the second meaning c; in fields-dictionary.txt it means b"},
		{"two at once", "", "a=b\na＝c", "a gains the second meaning c; in fields-dictionary.txt it means b"},
		{"two as in the base", "a=b\na=c", "a=c\na=b\nd=e", ""},
		{"two, mended", "a=b\na=c", "a=b", ""},
		{"two, and both lost", "a=b\na=c", "a=d", "the entry a=b has become a=d | the entry a=c has become a=d"},
		{"GBK appended", entries, entries + encode(t, simplifiedchinese.GBK, "日期=date"), "line 4 is not UTF-8, and the file as a whole is not GBK either"},
		{"bare UTF-16", "a=b", "a\x00=\x00b\x00", "it is binary, or UTF-16 without a byte order mark"},
		{"too many", "", strings.Repeat("a\n", maxEntries+1), "it has more than 200,000 entries"},
		{"too large", "", strings.Repeat("a", MaxBytes+1), "it is larger than 8 MiB"},
	} {
		assert.Equal(t, c.want, briefly(Judge(side(dictionary, c.before), side(dictionary, c.after))), c.name)
	}
}

func TestSecondMeaningInAnotherDictionary(t *testing.T) {
	const second = "日期 gains the second meaning DatePicker; in fields-dictionary.txt it means date"
	fields, widgets := Read(dictionary, []byte("日期=date")), Read("widgets-keywords.txt", []byte("日期=DatePicker"))
	judge := func(before []*File, after ...*File) string {
		return briefly(Judge(Side{Files: before}, Side{Files: after}))
	}
	assert.Equal(t, second, judge([]*File{fields}, widgets, fields))
	assert.Empty(t, judge([]*File{fields}, Read("travel-dictionary.txt", []byte("日期=date")), fields))
	assert.Equal(t, "perhaps "+second, judge(nil, fields, widgets), "both are new")
	assert.Equal(t, "perhaps "+second, judge([]*File{fields, widgets}, fields, Read("ui-keywords.txt", []byte("日期=DatePicker"))), "renamed")
	fields.MayShrink = true
	assert.Equal(t, "perhaps "+second, judge([]*File{fields}, widgets, fields), "the first is a business jar's")
}

func TestFlowsInsideAnObject(t *testing.T) {
	looping := plain("a:LLM a>a")
	for format, found := range map[string]bool{
		`{"version": 1, "flows": [%s]}`: true, `{"processDefs": [%s]}`: true, `{"workflow": %s}`: true, `{"code": 200, "data": %s}`: false,
	} {
		assert.Equal(t, found, Judge(Side{}, side(flowFile, fmt.Sprintf(format, looping))) != nil, format)
	}
	assert.Empty(t, Judge(side(flowFile, looping), side(flowFile, `{"flows": [`+looping+`]}`)))
}

func TestFlowOnlyGrowsAndIsSound(t *testing.T) {
	const parts, loop = "a:LLM b:HUMAN c:TOOL a>b b>c b>a ", "the flow expense has a loop with no HUMAN step: "
	base := plain(parts)
	with := func(setting string) string { return strings.Replace(base, `"TOOL"`, `"TOOL", `+setting, 1) }
	for _, c := range []struct{ name, before, after, want string }{
		{"a step put into an edge", base, plain("a:LLM b:human c:TOOL d:LLM a>d d>b b>c b>a"), ""},
		{"a loop through a person", base, plain(parts + "c>a"), ""},
		{"a way round the person", base, plain(parts + "c>a a>c"), loop + "c -> a -> c"},
		{"a retry", base, plain(parts + "c>c"), loop + "c -> c"},
		{"no agent stated", "", plain("a a>a"), loop + "a -> a"},
		{"a loop as in the base", plain(parts + "c>c"), plain(parts + "c>c d:LLM"), ""},
		{"a loop mended", plain(parts + "c>c c>z"), base, ""},
		{"a subflow", base, plain(parts + "s:SUBFLOW c>s s>c"), "perhaps " + loop + "c -> s -> c; a flow that it calls may have one"},
		{"the person replaced", plain("a:HUMAN b:LLM a>b"), plain("a:LLM b:LLM a>b"), "the step expense/a was HUMAN, and is now LLM"},
		{"a step lost", base, plain("a:LLM b:HUMAN a>b b>a"), "the step expense/c is lost"},
		{"an edge lost", base, plain("a:LLM b:HUMAN c:TOOL a>b b>c"), "the edge expense/b -> a is lost"},
		{"an edge to nowhere", base, plain(parts + "c>pay"), `the edge expense/c -> pay names the step "pay", which the flow lacks`},
		{"an implied end", base, plain(parts + "c>END"), `perhaps the edge expense/c -> END names the step "END", which the flow lacks`},
		{"edges of another dialect", "", strings.NewReplacer(`"from"`, `"x"`, `"to"`, `"y"`).Replace(plain("a:LLM a>a")),
			"perhaps the flow expense has edges without from and to, or fromActivityDefId and toActivityDefId"},
		{"a step twice", base, plain(parts + "c:TOOL"), "the flow expense has the step c twice"},
		{"cut short", base, base[:len(base)/2], "its JSON is cut short"},
		{"new and cut short", "", base[:30], "its JSON is cut short"},
		{"emptied", base, "", "the flow expense is lost: it is emptied, cut short or has another id"},
		{"a full-width comma", base, strings.Replace(base, "],\n", "]，\n", 1),
			`line 2 is not JSON at "，" (comments, a last comma and full-width punctuation are not allowed)`},
		{"a missing class", base, with(`"execClass": "com.acme.Gone#run"`), "the flow expense names the class com.acme.Gone, which is missing"},
		{"a method after a dot", base, with(`"handler": "com.acme.Gone.run"`), "the flow expense names the class com.acme.Gone, which is missing"},
		{"its parameters", base, with(`"handler": "com.acme.Gone#run(int, a.B)"`), "the flow expense names the class com.acme.Gone, which is missing"},
		{"no missing classes", base, with(`"handlers": ["com.acme.Pay.runGone()", "scripts.Gone.groovy", "Gone.run"]`), ""},
		{"perhaps a class", base, with(`"topic": "com.acme.Gone"`), "perhaps the flow expense names the class com.acme.Gone, which is missing"},
		{"no classes", base, with(`"cssClass": "btn.Gone", "handler": "GoneBean", "class": "com.acme.Pay"`), ""},
		{"missing as in the base", with(`"class": "a.Gone"`), with(`"class": "a.Gone", "x": 1`), ""},
		{"too many steps", "", plain(strings.Repeat("a:LLM ", maxSteps+1)), "it has more than 100 flows, 2,000 steps or 5,000 edges"},
	} {
		assert.Equal(t, c.want, briefly(Judge(side(flowFile, c.before), side(flowFile, c.after))), c.name)
	}
}

func TestWhoPerformsAStepOfOoderBPM(t *testing.T) {
	for keys, want := range map[string]string{
		`"activityType": "TASK", "implementation": "No"`:                                     "HUMAN",
		`"activityType": "TASK", "activityCategory": "HUMAN", "implementation": "IMPL_NO"`:   "HUMAN",
		`"activityType": "SERVICE", "activityCategory": "HUMAN"`:                             "SERVICE",
		`"activityType": "XOR_GATEWAY", "activityCategory": "HUMAN"`:                         "XOR_GATEWAY",
		`"activityType": "TASK", "activityCategory": "HUMAN", "implementation": "IMPL_TOOL"`: "TOOL",
		`"activityType": "TASK", "agentConfig": {"agentType": "LLM_AGENT"}`:                  "LLM_AGENT",
		`"activityType": "TASK", "agentConfig": null`:                                        "HUMAN",
		`"activityType": "USER", "agentConfig": {"agentType": "LLM"}`:                        "HUMAN",
		`"activityType": "TASK", "extendedAttributes": {"activityCategory": "AGENT"}`:        "AGENT",
	} {
		source := `[{"processDef": {"processDefId": "请假"}, "activities": [{"activityDefId": 1, ` + keys + `}],
			"routes": [{"fromActivityDefId": "1", "toActivityDefId": 1, "routeDirection": "FORWARD"}]}]`
		assert.Equal(t, []string{"edge 请假/1 -> 1", "flow 请假", "step 请假/1 (" + want + ")"}, described(flowFile, []byte(source)))
		assert.Equal(t, want == human, Judge(Side{}, side(flowFile, source)) == nil, keys)
	}
}

func TestOtherJSONIsLeftAlone(t *testing.T) {
	for _, source := range []string{
		``, `null`, `{"a": [1,`, `{"activities": ["ski", // and more`, `{"definitionId": 7, "name": "build"}`,
		`{"properties": {"definitionId": {"type": "string"}, "activities": {"type": "array"}}}`,
		`{"definitionId": "run", "activities": [{"activityId": "a"}, {"activityId": "a"}]}`, strings.Repeat(" ", MaxBytes+1),
	} {
		assert.False(t, Read("data.json", []byte(source)).IsKnowledge(), "%.80s", source)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want := []string{"word 发票", "word 报销人=reimburseUser", "word 金额=amount"}
	assert.Equal(t, want, described(dictionary, []byte("# 字段\n====\n\n\u3000报销人 ＝ reimburseUser  # 谁\n// 钱\n\uFEFF金额\t=amount \n发票=")))
	for name, source := range map[string]string{"报销-dictionary.txt": entries, "报销.JSON": plain("审批:HUMAN 付款:TOOL 审批>付款")} {
		clean := described(name, []byte(source))
		require.NotEmpty(t, clean)
		for _, saved := range []string{
			"\uFEFF" + source, strings.ReplaceAll(source, "\n", "\r\n"), strings.ReplaceAll(source, "\n", "\r"), encode(t, simplifiedchinese.GBK, source),
			encode(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), source), encode(t, unicode.UTF16(unicode.BigEndian, unicode.UseBOM), source),
		} {
			assert.Equal(t, clean, described(name, []byte(saved)), "%q", saved)
		}
	}
}

func fuzzChange(f *testing.F, name string, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seeds[0], seed)
	}
	f.Fuzz(func(t *testing.T, old, next string) {
		before, after := side(name, old), side(name, next)
		Judge(before, after)
		Altered(before.Files[0], after.Files[0])
		for _, p := range Judge(after, side(name, next)) {
			require.True(t, p.Doubtful, "the same bytes break nothing: %s", p.Message)
		}
		for _, line := range described(name, []byte(next)) {
			require.NotContains(t, line, "\n")
		}
	})
}

func FuzzDictionary(f *testing.F) {
	fuzzChange(f, dictionary, entries, "a=b\na=c # d", "\xff\xfea\x00", encode(f, simplifiedchinese.GBK, entries))
}

func FuzzFlow(f *testing.F) {
	fuzzChange(f, flowFile, plain("a:LLM b:HUMAN a>b b>a"), plain("a:LLM a:HUMAN s:SCENE a>s s>a a>"), `{"flows": [`+plain("a a>a")+`]}`,
		`[{"processDefId": 1, "activities": [{"activityDefId": "a", "execClass": "a.Gone"}, null], "routes": {"from": "a", "to": "a"}}]`)
}

func described(name string, data []byte) []string {
	return slices.Sorted(maps.Keys(Describe(name, data)))
}
