package report

import (
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/release"
)

// rendered is the HTML of a report that has the text wherever a user's can be.
func rendered(t *testing.T, text string) string {
	findings, file := []fault.Finding{{Severity: fault.SeverityError, Code: text, Message: text}}, &release.File{Path: text + ".jar"}
	var out strings.Builder
	require.NoError(t, goldmark.New(goldmark.WithExtensions(extension.GFM)).Convert([]byte(Markdown(api.ReportOutput{
		App: "finance", Release: release.Info{ID: "v_2_", Actor: text, TookBack: &release.TookBack{Jar: text}, Source: &release.Source{Workspace: text, Toolchain: text}},
		Changes: []api.FileChange{{To: file, Classes: []release.ClassChange{{Name: text, Adds: []string{text, text}}}}},
		Gate:    findings, Overrides: []api.ReportWaiver{{Actor: text, Override: api.Override{Reason: text}}},
		Approvals:  []api.Approval{{State: release.Rejected, Authors: []string{text}, Awaits: []string{text}, Votes: []release.Vote{{Actor: text, Comment: text}}}},
		SelfChecks: []api.ReportCheck{{Findings: findings}}, Live: &api.Report{Findings: findings},
		Spring: api.Spring{Unlisted: text, Jars: []api.Gave{
			{Layer: "biz", Path: text + ".jar", Beans: []string{text, text}, Routes: []string{text}, Jobs: []string{text}, Listeners: []string{text}},
		}},
		Timeline: []api.AuditEntry{{Actor: text, Message: text, Meta: map[string]string{text: text}}},
	})), &out))
	return out.String()
}

func FuzzUsersTextStaysText(f *testing.F) {
	for _, text := range []string{"<script>a</script>", "[a](http://example.com) www.example.com", "a|b\\|c\\", "`a`` ```", "a\n\n# b\r\n| c", "**a** _b_ ~~c~~ &amp;", "\x1b[2J\u202e税"} {
		f.Add(text)
	}
	spans := regexp.MustCompile(`<code>[^<]*</code>`)
	f.Fuzz(func(t *testing.T, text string) {
		if strings.TrimSpace(text) == "" {
			return
		}
		require.Equal(t, spans.ReplaceAllString(rendered(t, "plain"), "_"), spans.ReplaceAllString(rendered(t, text), "_"))
	})
}

func TestUsersTextIsShownAsWritten(t *testing.T) {
	const text = "`<b>` *税* \\ @lead"
	assert.Contains(t, rendered(t, text), "<td><code>"+html.EscapeString(text)+"</code></td>")
}
