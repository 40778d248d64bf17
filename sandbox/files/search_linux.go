package files

import (
	"bytes"
	"cmp"
	"io/fs"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	dfa "github.com/google/codesearch/regexp"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

const (
	defaultMatches, maxMatches = 100, 1000
	maxSearched                = 16 << 20
	maxMatchText               = 400
	// batchSize keeps the handing over of files cheaper than reading them.
	batchSize = 32
)

// matcher finds lines with a DFA, which is many times faster than regexp. It is for one goroutine.
type matcher struct {
	lines *dfa.Regexp
	exact *regexp.Regexp
	// prefix begins every match, so most files need only a look for it.
	prefix []byte
	buffer []byte
}

func newMatcher(pattern string) (*matcher, error) {
	exact, err := regexp.Compile(pattern)
	var lines *dfa.Regexp
	if err == nil {
		lines, err = dfa.Compile("(?m)" + pattern)
	}
	if err != nil {
		return nil, fault.New(codes.BadPattern, "%.300s", err.Error()).WithHint(`the syntax is RE2's, with no look-around; write \( for a parenthesis`)
	}
	prefix, _ := exact.LiteralPrefix()
	return &matcher{lines: lines, exact: exact, prefix: []byte(prefix), buffer: make([]byte, 64<<10)}, nil
}

// read takes three system calls for a small file, where os.ReadFile takes twice as many.
func (m *matcher) read(name string) (data []byte, ok bool) {
	fd, err := syscall.Open(name, syscall.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, false
	}
	defer syscall.Close(fd)
	for size := 0; size <= maxSearched; m.buffer = append(m.buffer, make([]byte, size)...) {
		n, err := syscall.Read(fd, m.buffer[size:])
		size += n
		if err != nil || isBinary(m.buffer[:size]) {
			return nil, false
		}
		if size < len(m.buffer) { // a regular file falls short only at its end
			return bytes.TrimPrefix(m.buffer[:size], bom), size <= maxSearched
		}
	}
	return nil, false
}

func (m *matcher) find(name string, data []byte, limit int) (matches []Match) {
	if !bytes.Contains(data, m.prefix) {
		return nil
	}
	if bytes.IndexByte(data, '\r') >= 0 { // or $ would not match before it
		data = bytes.ReplaceAll(data, crlf, lf)
	}
	for line := 1; len(data) > 0 && len(matches) < limit; line++ {
		end := m.lines.Match(data, true, true)
		if end < 0 {
			break
		}
		start := bytes.LastIndexByte(data[:end], '\n') + 1
		line += bytes.Count(data[:start], lf)
		if at := m.exact.FindIndex(data[start:end]); at != nil && start < len(data) {
			text := data[start:end]
			from := max(0, min(at[0]-maxMatchText/4, len(text)-maxMatchText))
			shown := text[from:min(len(text), from+maxMatchText)]
			matches = append(matches, Match{Path: name, Line: line, Text: strings.ToValidUTF8(string(shown), "\uFFFD"), Cut: len(shown) < len(text)})
		}
		data = data[min(end+1, len(data)):]
	}
	return matches
}

// batch is some files in the order of the walk, and what was found in them.
type batch struct {
	names   []string
	matches []Match
	skipped int
}

func (m *matcher) search(b *batch, limit int) {
	for _, name := range b.names {
		if data, ok := m.read(name); ok {
			b.matches = append(b.matches, m.find(name, data, limit-len(b.matches))...)
		} else {
			b.skipped++
		}
	}
}

// search finishes every batch that it has handed out, so an answer that is cut has the first matches.
func search(in Search) (Found, error) {
	limit := min(cmp.Or(in.Limit, defaultMatches), maxMatches)
	work := make(chan *batch, 4)
	var searchers sync.WaitGroup
	var count atomic.Int64
	for range min(runtime.GOMAXPROCS(0), 8) {
		m, err := newMatcher(in.Pattern)
		if err != nil {
			return Found{}, err // the first one fails, so none runs
		}
		searchers.Go(func() {
			for b := range work {
				m.search(b, limit+1)
				count.Add(int64(len(b.matches)))
			}
		})
	}
	batches := []*batch{{}}
	err := in.each(func(string) bool { return false }, func(name string, entry fs.DirEntry) error {
		if count.Load() > int64(limit) {
			return errEnough
		}
		last := batches[len(batches)-1]
		if entry.Type().IsRegular() {
			last.names = append(last.names, name)
		}
		if len(last.names) == batchSize {
			work <- last
			batches = append(batches, &batch{})
		}
		return nil
	})
	work <- batches[len(batches)-1]
	close(work)
	searchers.Wait()
	return gather(batches, limit), err
}

func gather(batches []*batch, limit int) Found {
	out := Found{Matches: []Match{}}
	for _, b := range batches {
		out.Matches, out.Searched, out.Skipped = append(out.Matches, b.matches...), out.Searched+len(b.names)-b.skipped, out.Skipped+b.skipped
	}
	room := MaxAnswer
	if full := slices.IndexFunc(out.Matches, func(m Match) bool { room -= len(m.Path) + len(m.Text); return room < 0 }); full >= 0 {
		limit = min(limit, full)
	}
	out.Cut = len(out.Matches) > limit
	if out.Cut {
		out.Matches = out.Matches[:limit]
	}
	return out
}
