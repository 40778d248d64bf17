package loader

import (
	"io/fs"
	"runtime"
	"sync"

	"oodrel/internal/digest"
)

// generationBytes bounds memory: a cache holds two generations of about this size.
const generationBytes = 8 << 20

// question is one thing asked about one version of one file.
type question struct {
	stamp       digest.Stamp
	topic, name string
}

// answer is what was read from a jar. It is shared between goroutines, so it never changes.
type answer interface{ bytes() int }

type cache struct {
	mu         sync.Mutex
	young, old map[question]answer
	youngBytes int
}

// Only Linux has stamps that show every change, so elsewhere each Resolve reads afresh.
const cacheable = runtime.GOOS == "linux"

func (c *cache) get(info fs.FileInfo, topic, name string) (answer, bool) {
	if !cacheable {
		return nil, false
	}
	key := question{digest.StampOf(info), topic, name}
	c.mu.Lock()
	defer c.mu.Unlock()
	found, ok := c.young[key]
	if !ok {
		found, ok = c.old[key]
		if ok {
			c.keep(key, found)
		}
	}
	return found, ok
}

func (c *cache) put(info fs.FileInfo, topic, name string, value answer) {
	if !cacheable {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.keep(question{digest.StampOf(info), topic, name}, value)
}

func (c *cache) keep(key question, value answer) {
	const overhead = 512
	size := overhead + len(key.name) + value.bytes()
	if size > generationBytes {
		return
	}
	if c.young == nil || c.youngBytes+size > generationBytes {
		c.young, c.old, c.youngBytes = map[question]answer{}, c.young, 0
	}
	c.young[key] = value
	c.youngBytes += size
}
