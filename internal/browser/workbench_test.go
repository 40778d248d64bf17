package browser

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

var filePane, fileState, sourceTree = labelled("File"), labelled("File") + " header .badge", labelled("Source tree")

// inEditor finds an element below the editor's two shadow roots.
const inEditor = `const inEditor = s => document.querySelector(".editor")?.shadowRoot?.firstChild?.shadowRoot.querySelector(s);`

func needEditor(t *testing.T) {
	if _, err := os.Stat(fixture.ModuleRoot(t) + "/daemon/internal/server/console/editor/bundle/editor.js"); err != nil {
		fixture.Missing(t, "the console's editor, which `make editor` bundles")
	}
}

// editorShows waits until the element of the editor has the text.
func (b *tab) editorShows(selector, text string) {
	b.t.Helper()
	fixture.Eventually(b.t, "the editor's "+selector+" shows "+text, func() bool {
		return strings.Contains(eval[string](b, `s => {`+inEditor+` return inEditor(s)?.innerText ?? "" }`, selector), text)
	})
}

func (b *tab) editorHasFocus() bool {
	return eval[bool](b, `() => document.activeElement.matches("section.editor")`)
}

// openSource goes to a line by the page's address, and waits for the cursor to be there.
func (b *tab) openSource(workspace, file, line, text string) {
	b.t.Helper()
	eval[string](b, `query => location.hash = "#/finance/workbench?" + query`, url.Values{"workspace": {workspace}, "file": {file}, "line": {line}}.Encode())
	b.shows(filePane+" h2", file)
	b.editorShows(".cm-activeLine", text)
	fixture.Eventually(b.t, "the editor has the focus", b.editorHasFocus)
}

// write types at the cursor.
func (b *tab) write(text string) {
	b.t.Helper()
	b.paste(text)
	b.shows(fileState, "not saved")
}

func (b *tab) saveSource() {
	b.t.Helper()
	b.press(filePane, "Save")
	fixture.Eventually(b.t, "the file is saved", func() bool { return b.text(fileState) == "saved" })
}

func (b *tab) warnsOnLeaving() bool {
	return eval[bool](b, `() => !dispatchEvent(new Event("beforeunload", {cancelable: true}))`)
}

func TestWorkbenchSavesOnlyWhatWasTyped(t *testing.T) {
	t.Parallel()
	needEditor(t)
	b, h := newTab(t), rig.NewSwap(t)
	h.Configure("strategy: swap", h.SandboxSection(""))
	long := strings.Repeat("税", 100_000) + "\n" + strings.Repeat("line\n", 50_000)
	exact := map[string]string{"biz/税率 #1?.properties": "\uFEFFa=1\r\nb=税\r\n", "biz/mixed.txt": "a=1\r\nb\nc\rd\u2028e", "biz/long.txt": "a=1\n" + long}
	dir := h.Workspace(markup, "biz/notes.txt", "one\ntwo\nthree\nfour\nfive\n", "platform/Boot.java", "class Boot {}\n",
		"gbk.txt", "rate \xcb\xb0\xc2\xca", "logo.png", "\x00PNG", "huge.txt", strings.Repeat("x", 2<<20+1))
	for name, text := range exact {
		fixture.WriteFile(t, dir+"/"+name, []byte(text))
	}
	holds := func(name string) string { return string(fixture.ReadFile(t, dir+"/"+name)) }
	h.Serve()
	b.do(chromedp.Navigate(h.URL("/#/finance/workbench")))
	b.signIn("builder")
	b.press("main", "Bind to finance")
	b.shows(labelled("Changes"), "no change")

	for name, text := range exact {
		b.openSource(dir, name, "1", "a=1")
		b.write("新")
		b.saveSource()
		assert.True(t, strings.Replace(text, "a=1", "新a=1", 1) == holds(name), name)
	}
	b.press(sourceTree, "gbk.txt")
	b.shows(filePane, "not UTF-8")
	b.press(sourceTree, "logo.png")
	b.shows(filePane, "logo.png is binary")
	b.press(sourceTree, "huge.txt")
	b.shows(filePane, "larger than the 2 MiB")
	assert.Zero(t, b.count(".editor"))

	b.openSource(dir, "platform/Boot.java", "1", "class Boot")
	b.write("final ")
	b.do(chromedp.KeyEvent("s", chromedp.KeyModifiers(2))) // with Ctrl
	b.shows(filePane, "guardrail", "platform-is-read-only", "oodrel workspace allow")
	assert.Equal(t, "class Boot {}\n", holds("platform/Boot.java"))
	b.do(chromedp.KeyEvent(kb.Tab))
	assert.False(t, b.editorHasFocus())

	b.openSource(dir, "biz/notes.txt", "1", "one")
	assert.True(t, b.warnsOnLeaving())
	b.press(labelled("Unsaved files"), "platform/Boot.java")
	b.editorShows(".cm-content", "final class Boot")
	b.press(filePane, "Discard")
	b.press(filePane, "Yes, discard")
	b.awaitNo(labelled("Unsaved files"))
	assert.False(t, b.warnsOnLeaving())

	b.openSource(dir, "biz/notes.txt", "1", "one")
	h.Edit(dir+"/biz/notes.txt", "three", "3")
	b.editorShows(".cm-content", "3")
	b.write("my ")
	h.Edit(dir+"/biz/notes.txt", "five", "5")
	b.press(filePane, "Save")
	b.shows(filePane, "Somebody has changed this file")
	assert.Equal(t, "one\ntwo\n3\nfour\n5\n", holds("biz/notes.txt"))
	b.photograph("workbench-conflict")
	b.press(filePane, "Merge their change")
	b.saveSource()
	assert.Equal(t, "my one\ntwo\n3\nfour\n5\n", holds("biz/notes.txt"))

	b.openSource(dir, "biz/notes.txt", "2", "two")
	b.write("my ")
	h.Edit(dir+"/biz/notes.txt", "two", "2")
	b.press(filePane, "Save")
	b.press(filePane, "Merge their change")
	b.shows(filePane, "Both of you have changed line 2")
	b.editorShows(".cm-content", "<<<<<<< my text\nmy two\n=======\n2\n>>>>>>> their change\n3")
	b.saveSource()

	b.fill("[name=path]", "biz/"+markup+"\r")
	b.shows(filePane, "Saving creates it")
	fixture.Eventually(t, "the editor has the focus", b.editorHasFocus)
	b.write(markup)
	b.saveSource()
	b.press(labelled("Changes"), "biz/"+markup)
	b.shows(labelled("Changes"), "+"+markup)
	b.press(filePane, "Delete")
	b.press(filePane, "Yes, delete")
	b.press(filePane, "Restore")
	b.editorShows(".cm-content", markup)
	assert.Equal(t, markup, holds("biz/"+markup))

	b.fill("[name=text]", "ALERT(1)\r")
	b.shows(labelled("Search results"), "1 line matches", "1 "+markup)
	b.fill("[name=text]", "line\r")
	b.shows(labelled("Search results"), "100 lines match", "There are more")
	b.press(labelled("Search results"), "7 line")
	b.editorShows(".cm-lineNumbers .cm-activeLineGutter", "7")
	assert.Empty(t, eval[[]string](b, `() => performance.getEntriesByType("resource").map(e => e.name).filter(name => !name.startsWith(origin))`))
}

func TestWorkbenchFollowsAChangeFromItsErrorToItsRelease(t *testing.T) {
	t.Parallel()
	needEditor(t)
	fixture.JDKs(t)
	b, h := newTab(t), rig.NewSwap(t)
	h.Configure("strategy: swap", "approvals: [{approvers: [lead]}]", h.SandboxSection(""))
	h.AddToken("dev", "scopes: [read, build, push, operate]")
	h.AddToken("lead", "scopes: [approve]")
	const source = "src/main/java/tax/Tax.java"
	dir := h.Workspace("tax", source, "package tax;\n\npublic class Tax {\n  int rate = 19;\n}\n",
		".oodrel.yaml", "test: [sh, -c, 'echo all is well']\nbuild: [sh, -c, 'mkdir -p target; cp .gradle/tax-2.0.jar target']\n",
		".gradle/tax-2.0.jar", string(fixture.BizJar(t, "tax", "2.0")))
	h.OK("workspace", "bind", dir)
	h.Serve()
	b.do(chromedp.Navigate(h.URL("/")))
	b.signIn("dev")
	b.shows("main", "v1")
	assert.False(t, eval[bool](b, `() => performance.getEntriesByType("resource").some(e => e.name.includes("/console/editor/"))`))
	b.press("nav", "Workbench")
	b.press(sourceTree, "src/main/java/tax")
	b.press(sourceTree, "Tax.java")
	b.openSource(dir, source, "5", "}")
	b.write("  int share = 税率;\n")
	b.saveSource()

	job := labelled("Job")
	b.press(job, "Compile")
	b.shows(job, "compile_failed")
	b.press(sourceTree, "README")
	b.press(job, source+":5:15")
	b.editorShows(".cm-activeLine .cm-lintRange-error", "税率")
	b.press(labelled("Changes"), source)
	b.shows(labelled("Changes"), "+ int share = 税率;")
	b.photograph("workbench")
	b.press(job, source+":5:15")
	b.write("1; int ")
	b.saveSource()
	b.shows(job, "Files have changed since")
	b.press(job, "Compile")
	b.shows(job, "compile succeeded")
	b.press(job, "Test")
	b.shows(job, "test succeeded")
	b.press(job, "Output")
	b.shows(job, "all is well")
	b.press(job, "Build")
	b.shows(job, "package succeeded", "target/tax-2.0.jar")

	b.press(job, "Deploy…")
	b.shows(job, "Nothing is deployed yet", "tax-1.0.jar", "tax-2.0.jar")
	h.Edit(dir+"/"+source, "19", "20")
	b.press(job, "Deploy to finance")
	b.shows(job, "changed since the dry run")
	b.press(job, "Deploy…")
	b.shows(job, "Nothing is deployed yet")
	b.photograph("workbench-dry-run")
	b.press(job, "Deploy to finance")
	b.shows(job, "Its request for approval")
	require.Len(t, h.Status().Approvals, 1)
	release := h.Status().Approvals[0].Release
	b.press(job, "Its request for approval")
	b.shows(labelled("Request for "+release), "tax-2.0.jar")
	b.press("nav", "Workbench")
	b.shows(labelled("Changes"), source)
	h.OK(h.Remote("lead", "approve", release)...)
	h.OK("activate", release)
	b.shows(job, "Release "+release+" active")
	assert.NotContains(t, b.text(job), "awaiting approval")
	b.shows(labelled("Changes"), "no change")

	b.openSource(dir, source, "4", "rate = 20")
	b.do(chromedp.EmulateViewport(360, 740))
	assert.True(t, eval[bool](b, `() => document.documentElement.scrollWidth <= 360`))
	b.photograph("workbench-phone")
}

func TestWorkbenchSaysWhenTheBinaryHasNoEditor(t *testing.T) {
	t.Parallel()
	b, h := newTab(t), rig.NewSwap(t)
	h.Configure("strategy: swap", h.SandboxSection(""))
	h.Workspace("tax", "notes.txt", markup)
	h.Serve()
	daemon, err := url.Parse(h.URL(""))
	require.NoError(t, err)
	routes := http.NewServeMux()
	routes.Handle("/", httputil.NewSingleHostReverseProxy(daemon))
	routes.Handle("/console/editor/", http.NotFoundHandler())
	bare := httptest.NewServer(routes)
	defer bare.Close()

	b.do(chromedp.Navigate(bare.URL + "/#/finance/workbench"))
	b.signIn("builder")
	b.press(sourceTree, "notes.txt")
	b.shows(filePane, "built without its editor", "make build", markup)
}
