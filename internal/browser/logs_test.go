package browser

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

const searchField = "[name=search]"

// inSight is the text of the lines that the pane shows.
func (b *tab) inSight() []string {
	return eval[[]string](b, `() => {
		const log = document.querySelector(".logview .log");
		const seen = (row) => row.offsetTop + row.offsetHeight > log.scrollTop && row.offsetTop < log.scrollTop + log.clientHeight;
		return [...log?.children ?? []].filter(seen).map((row) => row.textContent);
	}`)
}

func (b *tab) bringsInSight(text string) {
	b.t.Helper()
	fixture.Eventually(b.t, text+" is in sight", func() bool { return strings.Contains(strings.Join(b.inSight(), "\n"), text) })
}

// open changes the address as a link does.
func (b *tab) open(address string) {
	eval[string](b, `address => location.hash = address`, address)
}

// writeLargeLog gives v1 a million numbered lines of 100 bytes, half of them in a rotated file.
func writeLargeLog(h *rig.Host) {
	for half, name := range []string{"v1.log.1", "v1.log"} {
		var text bytes.Buffer
		for i := half * 500_000; i < (half+1)*500_000; i++ {
			what := "INFO  c.e.finance.TaxController : 税率 looked up for an order"
			if i%10_000 == 5000 {
				what = "ERROR c.e.finance.TaxController : 税率 missing \xb7\xa2"
			}
			line := fmt.Sprintf("line %07d 2027-01-01T03:00:00Z %s", i, what)
			text.WriteString(line + strings.Repeat(" ", 99-len(line)) + "\n")
		}
		fixture.WriteFile(h.T, h.AppPath("logs", name), text.Bytes())
	}
}

func TestConsoleReadsAndSearchesAWholeLog(t *testing.T) {
	t.Parallel()
	b, h := newTab(t), rig.NewSwap(t, "keep: 1")
	writeLargeLog(h)
	h.Serve()
	for i := 2; i <= 14; i++ {
		h.OK("deploy", "v"+strconv.Itoa(i), "--biz", h.Jar("tax", strconv.Itoa(i)))
	}
	h.OK("prune")
	b.do(chromedp.Navigate(h.URL("/#/finance/logs")))
	b.signIn("reader")
	b.shows(".log", "Release v14 has no log")

	b.press(labelled("Log"), "Choose a release")
	b.shows(".picker", "v14 active", "2 older releases")
	b.fill(".picker input", "v1")
	b.shows(".picker li:first-child", "v1 pruned")
	b.photograph("log-picker")
	b.press(".picker li:first-child", "v1")
	b.bringsInSight("line 0999999")
	b.shows(".logview", "95.3 MiB more above")
	b.press(".logview", "Beginning")
	b.bringsInSight("line 0000000")
	b.shows(".logview", "From the first line", "more below")

	b.open("#/finance/logs?release=v1&at=49800000")
	b.shows(".log [aria-current]", "line 0498000")
	scrollTo(b, 1e9, "line 0503000")
	scrollTo(b, 0, "line 0497000")
	searchLargeLog(b)

	reloaded := "2027-01-01T03:00:00Z oodrel: loading release v13 into pid 7, whose output goes on in v1.log: " +
		"`oodrel logs --app finance --release v1 --at 700`\n"
	fixture.WriteFile(t, h.AppPath("logs", "v13.log"), []byte(reloaded))
	b.open("#/finance/logs?release=v13")
	b.press(".log", "Open its output")
	b.shows(".log [aria-current]", "line 0000007")

	for address, says := range map[string]string{
		"release=v2": "no log of it is left", "release=v99": "no release v99", "job=b0": "no job", "channel=gc": "no channel",
		"release=v1&at=999999999": "The log ends before", "channel=agent": "v14",
	} {
		b.open("#/finance/logs?" + address)
		b.shows(labelled("Log")+" > .stack", says)
	}
}

// scrollTo goes to an edge of the pane until the line has been read. Each page leaves the reader's place alone, and makes no gap.
func scrollTo(b *tab, top int, line string) {
	const turnPage = `async (top) => {
		const log = document.querySelector(".log");
		const edge = () => (top ? log.lastChild : log.firstChild);
		const row = edge();
		log.scrollTop = top;
		const place = () => row.offsetTop - log.scrollTop, before = place();
		while (edge() === row) await new Promise(requestAnimationFrame);
		return place() - before;
	}`
	for !eval[bool](b, `line => document.querySelector(".log").textContent.includes(line)`, line) {
		require.InDelta(b.t, 0, eval[float64](b, turnPage, top), 2)
	}
	rows := eval[[]int](b, `() => [...document.querySelector(".log").children].map((row) => Number(row.textContent.slice(5, 12)))`)
	assert.LessOrEqual(b.t, len(rows), 4000)
	for i, number := range rows {
		require.Equal(b.t, rows[0]+i, number)
	}
}

func searchLargeLog(b *tab) {
	b.fill(searchField, "税率 MISSING\r")
	b.shows("[role=status]", "50 matches", "Only 49% of the log was searched")
	b.shows(".matches li:first-child", "line 0994999", "line 0995000", "line 0995001")
	b.press(labelled("Log"), "Find more")
	b.shows("[role=status]", "100 matches")
	b.press(labelled("Log"), "Find more")
	b.shows("[role=status]", "The whole log was searched")
	b.press(".matches", "line 0004999")
	b.shows(".log [aria-current]", "line 0005000")
	b.bringsInSight("line 0005000")
	b.bringsInSight("line 0004999")
	b.photograph("log-search")
	b.do(chromedp.EmulateViewport(360, 700))
	b.press(".logview", "Link to the marked line")
	b.awaitNo(".matches")
	b.shows(".log [aria-current]", "line 0005000")
	assert.Equal(b.t, "#/finance/logs?release=v1&at=500000", eval[string](b, `() => location.hash`))

	b.choose("[name=regexp]", " ")
	b.fill(searchField, "(\r")
	b.shows(labelled("Log"), "missing closing )")
	b.fill(searchField, "^line 0(000001|999998) \r")
	b.shows("[role=status]", "2 matches", "The whole log was searched")
	b.photograph("log-phone")
	assert.True(b.t, eval[bool](b, `() => document.documentElement.scrollWidth <= innerWidth`), "it fits a phone")
}

func followLog(b *tab, h *rig.Host) {
	const atEnd = `() => { const log = document.querySelector(".log"); return log.scrollTop > 0 && log.scrollHeight - log.scrollTop - log.clientHeight < 4 }`
	const place = `() => [String(getSelection()), document.querySelector(".log").scrollTop, document.activeElement.className]`
	write := func(line string) {
		log, err := os.OpenFile(h.AppPath("logs", "v3.log"), os.O_APPEND|os.O_WRONLY, 0)
		require.NoError(b.t, err)
		defer log.Close()
		for i := range 100 {
			fmt.Fprintf(log, "\x1b[31m%s\x1b[0m %d\r\n", line, i)
		}
		b.shows(".log", line+" 99")
	}
	b.press("nav", "Logs")
	b.shows(".log", "self-check of pid")
	write(markup)
	assert.True(b.t, eval[bool](b, atEnd))

	eval[bool](b, `() => {
		const log = document.querySelector(".log");
		log.focus();
		getSelection().selectAllChildren(log.lastChild);
		return !!(log.scrollTop = 120);
	}`)
	before := eval[[]any](b, place)
	require.Equal(b.t, []any{markup + " 99", 120.0, "log"}, before)
	write("later")
	assert.Equal(b.t, before, eval[[]any](b, place))
	b.press(labelled("Log"), "Follow")
	write("last")
	assert.True(b.t, eval[bool](b, atEnd))
	assert.Equal(b.t, 1, strings.Count(b.text(".log"), "later 42"), "each line is there once")

	b.open("#/finance/logs?release=v2")
	b.shows(".log", "starting release v2") // the canary that was aborted
	assert.NotContains(b.t, b.text(".log"), "later")
}
