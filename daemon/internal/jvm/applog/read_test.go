package applog

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
)

func read(t testing.TB, path string, in api.LogsInput) api.LogsOutput {
	t.Helper()
	out, err := Read(path, os.Open, in)
	require.NoError(t, err)
	return out
}

// pages goes on until an answer names no next position.
func pages(t testing.TB, path string, in api.LogsInput) (answers []api.LogsOutput) {
	for {
		out := read(t, path, in)
		answers = append(answers, out)
		if out.Next == nil {
			return answers
		}
		require.Less(t, out.Span.Start, out.Span.End, "each answer gets ahead")
		in.At = out.Next
	}
}

func readAll(t testing.TB, path string, backward bool, lines int) (text string) {
	in := api.LogsInput{At: new(int64(0)), Lines: &lines}
	if backward {
		in.At, in.Backward = nil, true
	}
	for _, page := range pages(t, path, in) {
		require.LessOrEqual(t, len(page.Text), maxChunk)
		if backward {
			text = page.Text + text
		} else {
			text += page.Text
		}
	}
	return text
}

func numbered(from, to int) string {
	var text strings.Builder
	for i := from; i < to; i++ {
		fmt.Fprintf(&text, "line %d\n", i)
	}
	return text.String()
}

func add(t testing.TB, path, text string) {
	file, err := Open(path)
	require.NoError(t, err)
	defer file.Close()
	_, err = file.WriteString(text)
	require.NoError(t, err)
}

// onEachFileSystem gives a path where blocks are taken out, if the machine has one, and one where holes are left.
func onEachFileSystem(t *testing.T, test func(path string)) {
	inMemory, err := os.MkdirTemp("/dev/shm", "oodrel-")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(inMemory)) })
	test(t.TempDir() + "/v1.log")
	test(inMemory + "/v1.log")
}

func TestPositionsOutlastRotation(t *testing.T) {
	for _, keep := range []int{0, 1, 3} {
		onEachFileSystem(t, func(path string) {
			written := ""
			for round := range 6 {
				text := numbered(round*2000, (round+1)*2000)
				add(t, path, text)
				written += text
				require.NoError(t, Rotate(path, 8<<10, keep))

				start := read(t, path, api.LogsInput{At: new(int64(0))})
				assert.EqualValues(t, len(written), start.Span.Last)
				assert.Equal(t, round >= keep, start.Skipped > 0)
				assert.True(t, strings.HasPrefix(start.Text, "line ") || start.Text == "")
				require.Equal(t, written[start.Skipped:], readAll(t, path, false, 700))
				require.Equal(t, written[start.Skipped:], readAll(t, path, true, 700))
			}
		})
	}
}

func TestAFollowerGetsEachByteOnceWhileTheLogRotates(t *testing.T) {
	onEachFileSystem(t, func(path string) {
		written := numbered(0, 30_000)
		file, err := Open(path)
		require.NoError(t, err)
		defer file.Close()
		go func() {
			for line := range strings.Lines(written) {
				_, err := file.WriteString(line)
				assert.NoError(t, err)
				assert.NoError(t, Rotate(path, 16<<10, maxRotated))
			}
			_, _ = file.WriteString("end")
		}()
		var seen strings.Builder
		for !strings.HasSuffix(seen.String(), "end") {
			out, err := Follow(path, os.Open, int64(seen.Len()))
			require.NoError(t, err)
			seen.WriteString(out.Text)
		}
		assert.True(t, written+"end" == seen.String())
	})
}

func TestAWrongOriginHidesNoLine(t *testing.T) {
	for _, record := range []string{"", "x", "-5 0", "100 7", "100 -1", "100 999999", "9223372036854775807 0"} {
		path := logWith(t, "one\ntwo\n").Name()
		add(t, older(path, 1), "zero\n")
		add(t, originPath(path), record)
		assert.Equal(t, "zero\none\ntwo\n", readAll(t, path, false, 1), record)
	}
}

func TestALowerKeepLeavesNoGap(t *testing.T) {
	path := t.TempDir() + "/v1.log"
	for round, keep := range []int{3, 3, 3, 1} {
		add(t, path, numbered(round*2000, (round+1)*2000))
		require.NoError(t, Rotate(path, 8<<10, keep))
	}
	assert.True(t, strings.HasSuffix(numbered(0, 8000), readAll(t, path, false, math.MaxInt)))
}

func TestAFollowerBeginsAgainInAnEmptiedLog(t *testing.T) {
	out, err := Follow(logWith(t, "anew\n").Name(), os.Open, 1000)
	require.NoError(t, err)
	assert.Equal(t, "anew\n", out.Text)
}

func TestChunksNeverCutACharacter(t *testing.T) {
	content := strings.Repeat("税", maxChunk)
	path := logWith(t, content).Name()
	for _, in := range []api.LogsInput{{At: new(int64(0))}, {Backward: true}} {
		for _, page := range pages(t, path, in) {
			require.True(t, utf8.ValidString(page.Text))
		}
		assert.True(t, content == readAll(t, path, in.Backward, 1))
	}
}

func TestLastLinesThatDoNotFitSayWhereTheyBegin(t *testing.T) {
	path := logWith(t, numbered(0, 100_000)).Name()
	assert.Nil(t, read(t, path, api.LogsInput{Lines: new(1000)}).CutFrom)
	assert.EqualValues(t, len(numbered(0, 30_000)), *read(t, path, api.LogsInput{Lines: new(70_000)}).CutFrom)
	assert.Zero(t, *read(t, path, api.LogsInput{Lines: new(100_001)}).CutFrom)
}
