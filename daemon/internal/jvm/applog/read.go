package applog

import (
	"errors"
	"io/fs"
	"math"

	"oodrel/daemon/api"
)

// DefaultLines is how many lines or matches an answer has unless it is told.
const DefaultLines = 50

// Read answers a request for some lines or for a search. The cursor is the caller's to make, from the end of the span.
func Read(path string, open Opener, in api.LogsInput) (api.LogsOutput, error) {
	lines := DefaultLines
	if in.Lines != nil {
		lines = *in.Lines
	}
	return withWhole(path, open, func(log *whole) (api.LogsOutput, error) {
		switch {
		case in.Search != "":
			return log.search(in, lines)
		case in.At != nil && !in.Backward:
			return log.forward(*in.At, lines)
		}
		return log.backward(log.startOf(in.At, true), lines)
	})
}

// Follow returns what was written after a position.
func Follow(path string, open Opener, at int64) (api.LogsOutput, error) {
	return withWhole(path, open, func(log *whole) (api.LogsOutput, error) {
		if at > log.last { // another program has emptied or replaced the file
			return log.forward(log.live().at, math.MaxInt)
		}
		return log.forward(at, math.MaxInt)
	})
}

// End is the position of what is written next, or 0 for a log that cannot be read.
func End(path string, open Opener) int64 {
	out, _ := Read(path, open, api.LogsInput{Lines: new(0)})
	return out.Span.Last
}

func withWhole(path string, open Opener, answer func(*whole) (api.LogsOutput, error)) (api.LogsOutput, error) {
	log, err := openWhole(path, open)
	if errors.Is(err, fs.ErrNotExist) {
		return api.LogsOutput{Path: path, Absent: true}, nil
	}
	if err != nil {
		return api.LogsOutput{}, err
	}
	defer log.close()
	out, err := answer(log)
	out.Path, out.Span.First, out.Span.Last = path, log.first, log.last
	return out, err
}

// startOf returns the nearest position that the log has. With none given, that is the end which the direction leads away from.
func (w *whole) startOf(at *int64, backward bool) int64 {
	switch {
	case at != nil:
		return min(max(*at, w.first), w.last)
	case backward:
		return w.last
	}
	return w.first
}

func (w *whole) forward(asked int64, lines int) (api.LogsOutput, error) {
	at := w.startOf(&asked, false)
	data, err := w.after(at, maxChunk)
	text := firstLines(data, lines)
	out := api.LogsOutput{Text: string(text), Span: api.LogSpan{Start: at, End: at + int64(len(text))}, Skipped: max(0, w.first-asked)}
	if len(text) < len(data) || at+maxChunk < w.last {
		out.Next = new(out.Span.End)
	}
	return out, err
}

func (w *whole) backward(at int64, lines int) (api.LogsOutput, error) {
	if lines == 0 { // a follower's first question, which needs no reading
		return w.endingAt(at, nil), nil
	}
	data, err := w.before(at, maxChunk)
	out := w.endingAt(at, lastLines(data, lines))
	if err != nil || len(out.Text) < len(data) {
		return out, err
	}
	wanted, err := w.startOfLast(at, lines)
	if wanted < out.Span.Start {
		out.CutFrom = &wanted
	}
	return out, err
}

func (w *whole) endingAt(at int64, text []byte) api.LogsOutput {
	out := api.LogsOutput{Text: string(text), Span: api.LogSpan{Start: at - int64(len(text)), End: at}}
	if out.Span.Start > w.first {
		out.Next = new(out.Span.Start)
	}
	return out
}
