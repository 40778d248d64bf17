// Package browser tests the console in Chromium, against the real binary.
package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// markup would leave an element and run a script if it were ever parsed. It is also a valid file name.
const markup = `<img src=x onerror=alert(1) class=injected>&amp;"税`

// otherSite is the only name that the browser can resolve.
const otherSite = "other.test"

// tab is one page in a browser of its own. The test fails if the page throws or breaks its security policy.
type tab struct {
	t   testing.TB
	ctx context.Context

	mu         sync.Mutex
	complaints []string
}

func newTab(t testing.TB) *tab {
	flags := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(fixture.Tool(t, "chromium")), chromedp.WindowSize(1280, 900), chromedp.StartTimeout(2*time.Minute), chromedp.DisableGPU,
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-features", "Translate,WebUIOmniboxPopup,WebUIOmniboxAimPopup,InitialWebUI"), // for a cheaper start
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP "+otherSite+" 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	browser, quit := chromedp.NewExecAllocator(context.Background(), flags...)
	b := &tab{t: t}
	ctx, _ := chromedp.NewContext(browser, chromedp.WithListener(b.hear))
	b.ctx = ctx
	t.Cleanup(func() {
		defer quit()
		defer chromedp.Cancel(ctx) //nolint:errcheck // quit kills what is left
		if t.Failed() {
			t.Log("the page read:\n" + b.text("body"))
		}
		assert.Empty(t, b.takeComplaints())
	})
	require.NoError(t, chromedp.Do(ctx))
	return b
}

func (b *tab) hear(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch event := event.(type) {
	case *runtime.EventExceptionThrown:
		b.complaints = append(b.complaints, (&chromedp.ExceptionError{ExceptionDetails: event.ExceptionDetails}).Error())
	case *log.EventEntryAdded:
		if event.Entry.Level == log.EntryLevelError && event.Entry.Source != log.EntrySourceNetwork { // a refusal is a failed request too
			b.complaints = append(b.complaints, event.Entry.Text)
		}
	}
}

func (b *tab) takeComplaints() (complaints []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	complaints, b.complaints = b.complaints, nil
	return complaints
}

func (b *tab) do(action chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	run(b, action)
}

func run[T any](b *tab, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, 90*time.Second)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	require.NoError(b.t, err)
	return result
}

// eval calls a JavaScript function with the arguments, and awaits its result.
func eval[T any](b *tab, function string, args ...any) T {
	b.t.Helper()
	list, err := json.Marshal(append([]any{}, args...))
	require.NoError(b.t, err)
	return run(b, chromedp.Evaluate[T](fmt.Sprintf("(%s)(...%s)", function, list), chromedp.EvalAwaitPromise))
}

// text is what a person can read in the elements, with single spaces.
func (b *tab) text(selector string) string {
	b.t.Helper()
	return strings.Join(strings.Fields(eval[string](b, `s => [...document.querySelectorAll(s)].map(e => e.innerText).join(" ")`, selector)), " ")
}

func (b *tab) count(selector string) int {
	b.t.Helper()
	return eval[int](b, `s => document.querySelectorAll(s).length`, selector)
}

// shows waits until each text can be read there, and requires that none has become an element.
func (b *tab) shows(selector string, texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		fixture.Eventually(b.t, selector+" shows "+text, func() bool { return strings.Contains(b.text(selector), text) })
	}
	require.Zero(b.t, b.count(".injected"))
}

func (b *tab) awaitNo(selector string) {
	b.t.Helper()
	fixture.Eventually(b.t, "there is no "+selector, func() bool { return b.count(selector) == 0 })
}

// press clicks, with the mouse, the first control in there whose text starts with the label.
func (b *tab) press(within, label string) {
	b.t.Helper()
	const centre = `(within, label) => {
		const control = [...document.querySelectorAll(within + " :is(button, a, summary)")].find(e => e.innerText.startsWith(label));
		if (!control) return [];
		control.scrollIntoView({block: "center"});
		const box = control.getBoundingClientRect();
		return [box.x + box.width / 2, box.y + box.height / 2];
	}`
	// The page may shift between the look and the click. A click that misses is swallowed, and tried again.
	const guard = `(label) => addEventListener("click", event => {
		window.hit = !!event.target.closest("button, a, summary")?.innerText.startsWith(label);
		if (!window.hit) event.preventDefault(), event.stopPropagation();
	}, {capture: true, once: true}) ?? (window.hit = false)`
	fixture.Eventually(b.t, within+" has a control "+label, func() bool {
		at := eval[[]float64](b, centre, within, label)
		if len(at) == 0 {
			return false
		}
		eval[bool](b, guard, label)
		b.do(chromedp.MouseClickXY(at[0], at[1]))
		return eval[bool](b, `() => window.hit`)
	})
}

// follow clicks a control that loads a new page, and returns the status of that.
func (b *tab) follow(selector string) int {
	b.t.Helper()
	return int(run(b, func(ctx context.Context, _ *chromedp.Target) (*network.Response, error) {
		return chromedp.RunResponse(ctx, chromedp.Click(chromedp.CSS(selector)))
	}).Status)
}

// fill pastes the text, since each typed key costs a frame. A final "\r" is pressed as Enter.
func (b *tab) fill(selector, text string) {
	b.t.Helper()
	b.focus(selector)
	b.paste(text)
}

func (b *tab) paste(text string) {
	b.t.Helper()
	text, enter := strings.CutSuffix(text, kb.Enter)
	run(b, func(ctx context.Context, _ *chromedp.Target) (cdp.Empty, error) {
		return chromedp.Call(ctx, input.InsertText, input.InsertTextParams{Text: text})
	})
	if enter {
		b.do(chromedp.KeyEvent(kb.Enter))
	}
}

// choose picks the next option that starts with the keys.
func (b *tab) choose(selector, keys string) {
	b.t.Helper()
	b.focus(selector)
	b.do(chromedp.KeyEvent(keys))
}

func (b *tab) focus(selector string) {
	b.t.Helper()
	fixture.Eventually(b.t, "there is a "+selector, func() bool {
		return eval[bool](b, `s => { const e = document.querySelector(s); e?.focus(); e?.select?.(); return !!e }`, selector)
	})
}

func (b *tab) signIn(token string) {
	b.t.Helper()
	b.fill("[name=token]", rig.Secret(token)+"\r")
	b.shows(".who", "token:"+token)
}

func (b *tab) switchTo(token string) {
	b.t.Helper()
	eval[bool](b, `() => sessionStorage.clear() ?? true`)
	b.do(chromedp.Reload())
	b.signIn(token)
}

const dialog = "dialog[open]"

// confirm presses the dialog's button once its plan is there, and closes the dialog once it shows the result.
func (b *tab) confirm(label string, result ...string) {
	b.t.Helper()
	b.shows(dialog+" footer button:not([aria-disabled])", label)
	b.press(dialog+" footer", label)
	b.closeAfter(result...)
}

func (b *tab) closeAfter(texts ...string) {
	b.t.Helper()
	b.shows(dialog, texts...)
	b.press(dialog+" footer", "Close")
	b.awaitNo(dialog)
}

// awaitRefreshes returns when the page has asked for the status that many more times.
func (b *tab) awaitRefreshes(times int) {
	b.t.Helper()
	eval[bool](b, `() => performance.clearResourceTimings() ?? true`)
	fixture.Eventually(b.t, "the page refreshes", func() bool {
		return eval[int](b, `() => performance.getEntriesByType("resource").filter(e => e.name.endsWith("/status")).length`) >= times
	})
}

func labelled(name string) string { return `[aria-label="` + name + `"]` }

// photograph saves the whole page in the directory that OODREL_SCREENSHOTS names, if it names one.
func (b *tab) photograph(name string) {
	b.t.Helper()
	if dir := os.Getenv("OODREL_SCREENSHOTS"); dir != "" {
		eval[bool](b, `() => !(document.documentElement.scrollTop = 0)`)
		fixture.WriteFile(b.t, dir+"/"+name+".png", run(b, chromedp.FullScreenshot(100)))
	}
}

// fitsAPhone also takes the page's photograph at both widths.
func (b *tab) fitsAPhone(name string) {
	b.t.Helper()
	b.photograph(name)
	b.do(chromedp.EmulateViewport(360, 700))
	assert.True(b.t, eval[bool](b, `() => document.documentElement.scrollWidth <= innerWidth`), "%s fits a phone", name)
	b.photograph(name + "-phone")
	b.do(chromedp.EmulateViewport(1280, 900))
}
