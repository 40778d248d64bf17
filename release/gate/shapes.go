package gate

import (
	"sync"

	"oodrel/loader"
	"oodrel/loader/classfile"
)

// shapeGeneration counts the bytes of class files. It has room for what a large business jar refers to.
const shapeGeneration = 6 << 20

// shapeKey has the member, because a multi-release jar has several classes of one name.
type shapeKey struct {
	jar, name string
	member    loader.Member
}

type weighedShape struct {
	*classfile.Class
	size int
}

// shapeCache keeps classes of the JDK and the lower layers between checks: each build of a business
// jar refers to much the same ones. It holds two generations.
type shapeCache struct {
	mu         sync.Mutex
	young, old map[shapeKey]weighedShape
	size       int
}

func (c *shapeCache) get(key shapeKey) *classfile.Class {
	c.mu.Lock()
	found, isYoung := c.young[key]
	if !isYoung {
		found = c.old[key]
	}
	c.mu.Unlock()
	if found.Class != nil && !isYoung {
		c.put(key, found)
	}
	return found.Class
}

func (c *shapeCache) put(key shapeKey, shape weighedShape) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.young == nil || c.size+shape.size > shapeGeneration {
		c.young, c.old, c.size = map[shapeKey]weighedShape{}, c.young, 0
	}
	key.name = shape.Name // the caller's string would keep the class that refers to it alive
	c.young[key], c.size = shape, c.size+shape.size
}

// parse is classfile.ParseShape, and keeps the result.
func (c *shapeCache) parse(key shapeKey, data []byte) (*classfile.Class, error) {
	parsed, err := classfile.ParseShape(data)
	if err == nil && parsed.Name == key.name && len(data) < shapeGeneration {
		c.put(key, weighedShape{parsed, len(data)})
	}
	return parsed, err
}
