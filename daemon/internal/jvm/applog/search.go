package applog

import (
	"bytes"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"oodrel/daemon/api"
)

const (
	// searchTime bounds one answer, and so how long a search keeps rotation away.
	searchTime = 400 * time.Millisecond
	// maxQuoted is how much of a line a match shows.
	maxQuoted = 500
	// farInLine is the offset from which a match has the position of what it shows, since a reader at the line's start would not see it.
	farInLine = 2 << 10
	// lineCost is what a line takes in an answer beside its text.
	lineCost = 32
)

// searcher moves through a log line by line.
type searcher struct {
	log      *whole
	pattern  pattern
	backward bool
	context  int
	wanted   int
	deadline time.Time

	at      int64
	matches []api.LogMatch
	size    int
}

func (w *whole) search(in api.LogsInput, wanted int) (api.LogsOutput, error) {
	pattern, err := compile(in)
	if err != nil {
		return api.LogsOutput{}, err
	}
	from := w.startOf(in.At, in.Backward)
	s := searcher{
		log: w, pattern: pattern, backward: in.Backward, context: in.Context, wanted: wanted, deadline: time.Now().Add(searchTime),
		at: from, matches: []api.LogMatch{},
	}
	more, err := s.run()
	out := api.LogsOutput{Matches: s.matches, Span: api.LogSpan{Start: min(from, s.at), End: max(from, s.at)}}
	if more {
		out.Next = &s.at
	}
	if in.At != nil && !in.Backward {
		out.Skipped = max(0, w.first-*in.At)
	}
	return out, err
}

// run reports whether it has stopped before the end. It gets ahead even if its time is up from the start.
func (s *searcher) run() (more bool, err error) {
	for stop := s.wanted == 0; ; stop = s.isDone() {
		block, err := s.nextBlock()
		if err != nil || len(block) == 0 || stop {
			return len(block) > 0, err
		}
		if err := s.searchBlock(block); err != nil {
			return false, err
		}
	}
}

func (s *searcher) isDone() bool {
	return len(s.matches) >= s.wanted || s.size >= maxChunk || time.Now().After(s.deadline)
}

func (s *searcher) nextBlock() ([]byte, error) {
	read := s.log.after
	if s.backward {
		read = s.log.before
	}
	block, err := read(s.at, maxChunk)
	if err == nil && !bytes.Contains(bytes.TrimSuffix(block, newline), newline) { // it may be part of a longer line
		return read(s.at, maxLine)
	}
	return block, err
}

func (s *searcher) searchBlock(block []byte) error {
	if !s.pattern.mayBeIn(withoutColours(block)) {
		s.pass(block)
		return nil
	}
	lines := slices.Collect(bytes.Lines(block))
	if s.backward {
		slices.Reverse(lines)
	}
	for _, line := range lines {
		if err := s.searchLine(line, s.pass(line)); err != nil || s.isDone() {
			return err
		}
	}
	return nil
}

// pass moves over a text, and returns its position.
func (s *searcher) pass(text []byte) int64 {
	if s.backward {
		s.at -= int64(len(text))
		return s.at
	}
	s.at += int64(len(text))
	return s.at - int64(len(text))
}

func (s *searcher) searchLine(line []byte, at int64) (err error) {
	text := visible(line)
	if !s.pattern.mayBeIn(text) {
		return nil
	}
	found := s.pattern.FindIndex(text)
	if found == nil {
		return nil
	}
	match := api.LogMatch{LogLine: s.quote(text, at, found[0])}
	if s.context > 0 {
		match.Before, match.After, err = s.around(at, at+int64(len(line)))
	}
	s.matches = append(s.matches, match)
	return err
}

func (s *searcher) around(start, end int64) (before, after []api.LogLine, err error) {
	earlier, err := s.log.before(start, maxChunk)
	if err != nil {
		return nil, nil, err
	}
	earlier = lastLines(earlier, s.context)
	later, err := s.log.after(end, maxChunk)
	return s.quoteAll(earlier, start-int64(len(earlier))), s.quoteAll(firstLines(later, s.context), end), err
}

func (s *searcher) quoteAll(text []byte, at int64) (lines []api.LogLine) {
	for line := range bytes.Lines(text) {
		lines = append(lines, s.quote(visible(line), at, 0))
		at += int64(len(line))
	}
	return lines
}

// quote keeps of a long line what is around the offset.
func (s *searcher) quote(text []byte, at int64, offset int) api.LogLine {
	start := runeStart(text, max(0, min(offset-maxQuoted/4, len(text)-maxQuoted)))
	end := runeStart(text, min(len(text), start+maxQuoted+utf8.UTFMax))
	line := api.LogLine{At: at, Text: strings.ToValidUTF8(string(text[start:end]), "\uFFFD"), Cut: end-start < len(text)}
	if start >= farInLine {
		line.At += int64(start)
	}
	if start > 0 {
		line.Text = "…" + line.Text
	}
	if end < len(text) {
		line.Text += "…"
	}
	s.size += len(line.Text) + lineCost
	return line
}

// runeStart goes back to the start of the character that the offset is in.
func runeStart(text []byte, offset int) int {
	for start := offset; start > max(0, offset-utf8.UTFMax); start-- {
		if start == len(text) || utf8.RuneStart(text[start]) {
			return start
		}
	}
	return max(0, offset-utf8.UTFMax)
}

func visible(line []byte) []byte { return withoutColours(bytes.TrimRight(line, "\r\n")) }
