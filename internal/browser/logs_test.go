package browser

import (
	"fmt"
	"os"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/rig"
)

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
	b.fill("[type=search]", "LATER 4")
	assert.Equal(b.t, 11, b.count(".log > div"), "each line is there once")
}
