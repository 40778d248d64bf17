package applog

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
)

func allMatches(t testing.TB, path string, in api.LogsInput) (matches []api.LogMatch) {
	for _, page := range pages(t, path, in) {
		matches = append(matches, page.Matches...)
	}
	return matches
}

func TestWhatASearchFinds(t *testing.T) {
	path := logWith(t, "[\x1b[1;31mERROR\x1b[m] no Rate\r\nWARN École 税率\nGBK \xb7\xa2 a.b\nunfinished axb").Name()
	for _, c := range []struct {
		in   api.LogsInput
		want []string
	}{
		{api.LogsInput{Search: "error] NO rate"}, []string{"[ERROR] no Rate"}},
		{api.LogsInput{Search: "éCOLE 税"}, []string{"WARN École 税率"}},
		{api.LogsInput{Search: "a.b"}, []string{"GBK \uFFFD a.b"}},
		{api.LogsInput{Search: "a.b", Regexp: true, Backward: true}, []string{"unfinished axb", "GBK \uFFFD a.b"}},
		{api.LogsInput{Search: "rate$|^warn", Regexp: true}, []string{"[ERROR] no Rate", "WARN École 税率"}},
		{api.LogsInput{Search: "31m"}, nil},
	} {
		var found []string
		for _, match := range allMatches(t, path, c.in) {
			found = append(found, match.Text)
		}
		assert.Equal(t, c.want, found, c.in.Search)
	}
	for _, search := range []string{"(", "a\nb", "\xff", "(.a){1000}"} {
		_, err := Read(path, os.Open, api.LogsInput{Search: search, Regexp: true})
		assert.Equal(t, "bad_request", fault.From(err).Code, search)
	}
}

func TestASearchGoesThroughRotatedFilesInBoundedAnswers(t *testing.T) {
	path := t.TempDir() + "/v1.log"
	for round := range 3 {
		add(t, path, numbered(round*40_000, (round+1)*40_000))
		require.NoError(t, Rotate(path, 8<<10, 3))
	}
	in := api.LogsInput{Search: "000$", Regexp: true, Context: 1, Lines: new(7)}
	oldestFirst := allMatches(t, path, in)
	require.Len(t, oldestFirst, 119)
	first := oldestFirst[0]
	assert.Equal(t, []string{"line 999", "line 1000", "line 1001"}, []string{first.Before[0].Text, first.Text, first.After[0].Text})
	for _, match := range oldestFirst {
		assert.Equal(t, match.Text+"\n", read(t, path, api.LogsInput{At: &match.At, Lines: new(1)}).Text)
	}
	in.Backward = true
	newestFirst := allMatches(t, path, in)
	slices.Reverse(newestFirst)
	assert.Equal(t, oldestFirst, newestFirst)

	many := read(t, path, api.LogsInput{Search: "line", Lines: new(1_000_000)})
	assert.Less(t, len(many.Matches), maxChunk/lineCost)
	assert.NotNil(t, many.Next)
}

func TestASearchWhoseTimeIsUpGetsAhead(t *testing.T) {
	log, err := openWhole(logWith(t, numbered(0, 100_000)).Name(), os.Open)
	require.NoError(t, err)
	defer log.close()
	absent, err := compile(api.LogsInput{Search: "absent"})
	require.NoError(t, err)
	s := searcher{log: log, pattern: absent, wanted: 1, deadline: time.Now().Add(-time.Second)}
	more, err := s.run()
	require.NoError(t, err)
	assert.True(t, more)
	assert.Positive(t, s.at)
}

func TestAMatchShowsItsPartOfALongLine(t *testing.T) {
	path := logWith(t, "short\n"+strings.Repeat("x", maxChunk-3)+"needle"+strings.Repeat("税", 1000)+"\n").Name()
	for _, backward := range []bool{false, true} {
		matches := allMatches(t, path, api.LogsInput{Search: "needle", Backward: backward})
		require.Len(t, matches, 1)
		assert.Regexp(t, `^x{1,200}needle`, read(t, path, api.LogsInput{At: &matches[0].At}).Text)
		assert.True(t, matches[0].Cut)
		assert.Regexp(t, `^…x+needle税+…$`, matches[0].Text)
	}
}

// foldToASCII are Kelvin and the long s, which a search does not take for k and s.
const foldToASCII = "\u212a\u017f"

// FuzzSearch holds the quick search, continued in either direction, to the expression on each line.
func FuzzSearch(f *testing.F) {
	f.Add("a\n\nB\x1b[0mc\r\n\xff", "bc|^$", true, "0 0")
	f.Add("ÉA\néa", "éa", false, "7 1")
	f.Add("ERROR x\nERRATA\n", "(err(or|ata))+ ?", true, "")
	f.Fuzz(func(t *testing.T, text, search string, isRegexp bool, origin string) {
		in := api.LogsInput{Search: search, Regexp: isRegexp, Context: 1, Lines: new(1)}
		expression, err := compile(in)
		if err != nil || in.Check() != nil || len(text) >= farInLine || strings.ContainsAny(text, foldToASCII) {
			return
		}
		path := logWith(t, "first\n"+text+"\n").Name()
		add(t, originPath(path), origin)
		at := read(t, path, api.LogsInput{}).Span.First
		var want, forward, backward []int64
		for line := range strings.Lines("first\n" + text + "\n") {
			if expression.Match(visible([]byte(line))) {
				want = append(want, at)
			}
			at += int64(len(line))
		}
		for _, match := range allMatches(t, path, in) {
			forward = append(forward, match.At)
		}
		in.Backward = true
		for _, match := range allMatches(t, path, in) {
			backward = slices.Insert(backward, 0, match.At)
		}
		require.Equal(t, want, forward)
		require.Equal(t, want, backward)
	})
}
