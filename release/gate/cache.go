package gate

import (
	"sync"

	"oodrel/release/wiring"
)

// cache is what a Gate keeps between checks.
type cache struct {
	indexes   generations[index]
	contents  generations[contents]
	annotated generations[wiring.Class]
	shapes    shapeCache
}

// generations has two, so that it forgets jars that are long gone.
type generations[T any] struct {
	mu         sync.Mutex
	young, old map[string]*T
}

// generationSize is more than the jars of a large application.
const generationSize = 1024

func (c *generations[T]) get(key string) *T {
	c.mu.Lock()
	found, isYoung := c.young[key]
	if !isYoung {
		found = c.old[key]
	}
	c.mu.Unlock()
	if found != nil && !isYoung {
		c.put(key, found)
	}
	return found
}

func (c *generations[T]) put(key string, found *T) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.young == nil || len(c.young) >= generationSize {
		c.young, c.old = map[string]*T{}, c.young
	}
	c.young[key] = found
}
