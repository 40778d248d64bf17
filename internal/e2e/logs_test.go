package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

func TestLogsAreWholeAndSearchable(t *testing.T) {
	t.Parallel()
	h := rig.NewSwap(t)
	assert.Contains(t, h.Run("logs", "--release", "v1").Stderr, "release v1 has no log")
	lines := func(from, to int) string {
		var text strings.Builder
		for i := from; i < to; i++ {
			fmt.Fprintf(&text, "row %05d\n", i) // ten bytes
		}
		return text.String()
	}
	fixture.WriteFile(t, h.AppPath("logs", "v1.log.1"), []byte(lines(0, 50_000)))
	fixture.WriteFile(t, h.AppPath("logs", "v1.log"), []byte(lines(50_000, 90_000)))
	h.Serve()

	end := h.Run("logs")
	assert.Equal(t, lines(89_950, 90_000), end.Stdout)
	assert.Contains(t, end.Stderr, "--at 0 shows all")
	assert.True(t, lines(0, 90_000) == h.OK(h.Remote("reader", "logs", "--at", "0")...))
	assert.True(t, lines(20_000, 90_000) == h.OK("logs", "-n", "70000"))
	assert.True(t, lines(100, 60_100) == h.OK("logs", "--at", "1000", "-n", "60000"))

	assert.Equal(t, "499980- row 49998\n499990: row 49999\n500000: row 50000\n500010- row 50001\n--\n"+
		"699990- row 69999\n700000: row 70000\n700010- row 70001\n",
		h.OK("logs", "--search", "ROW (49999|[57]0000)", "--regexp", "-C", "1"))
	assert.Equal(t, 90_000, strings.Count(h.OK("logs", "--search", "row"), "\n"))
	last := h.Run("logs", "--search", "0000", "-n", "2")
	assert.Equal(t, "700000: row 70000\n800000: row 80000\n", last.Stdout)
	assert.Contains(t, last.Stderr, "the search has stopped")
	assert.Contains(t, h.Run("logs", "--search", "absent").Stderr, "no line matches")
	assert.Len(t, rig.JSON[api.LogsOutput](h, 0, "logs", "--search", "row").Matches, 50)

	for _, bad := range [][]string{{"--at", "-1"}, {"--regexp"}, {"--search", "x", "-C", "21"}, {"--release", "v1", "--channel", "agent"}} {
		h.Fails(fault.Usage, "bad_request", append([]string{"logs"}, bad...)...)
	}
	fixture.WriteFile(t, h.AppPath("logs", "v1.log.origin"), []byte("502048 0\n"))
	assert.Contains(t, h.Run("logs", "--at", "0", "-n", "1").Stderr, "2.0 KiB are missing here")
	assert.Contains(t, h.Run("logs", "--search", "absent").Stderr, "2.0 KiB were not searched")
}
