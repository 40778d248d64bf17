package digest

import (
	"io"
	"io/fs"
	"os"
	"sync"
)

// generationSize bounds memory: a cache holds at most two generations.
const generationSize = 1 << 14

type inode struct{ device, number uint64 }

type entry struct {
	Stamp  Stamp
	SHA256 string
}

// Cache saves rehashing a file whose stamp has not changed. The zero value is ready to use.
type Cache struct {
	mu         sync.Mutex
	young, old map[inode]entry
	unsaved    bool
}

// Sum returns the digest of the regular file that path leads to.
func (c *Cache) Sum(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if sum, ok := c.Known(info); ok {
		return sum, nil
	}
	return c.Rehash(path)
}

// Rehash reads the file whatever the cache holds.
func (c *Cache) Rehash(path string) (string, error) {
	file, _, err := OpenRegular(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return c.hash(file)
}

// SumFile is Sum for a file that is already open. It leaves the file's offset alone.
func (c *Cache) SumFile(file *os.File) (string, error) {
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	if sum, ok := c.Known(info); ok {
		return sum, nil
	}
	return c.hash(file)
}

func (c *Cache) hash(file *os.File) (string, error) {
	// The stamp is taken first, so a write during the read makes the entry stale, not wrong.
	info, err := file.Stat()
	if err != nil {
		return "", err
	}
	sum, err := Reader(io.NewSectionReader(file, 0, info.Size()))
	if err == nil {
		c.Remember(info, sum)
	}
	return sum, err
}

// Known returns the digest of the file, if the cache has one for this very version of it.
func (c *Cache) Known(info fs.FileInfo) (string, bool) {
	stamp := StampOf(info)
	key := inode{stamp.Device, stamp.Inode}
	c.mu.Lock()
	defer c.mu.Unlock()
	found, ok := c.young[key]
	if !ok {
		found, ok = c.old[key]
		if ok {
			c.put(found)
		}
	}
	return found.SHA256, ok && found.Stamp == stamp
}

// Remember records the digest of a file that the caller has just written.
func (c *Cache) Remember(info fs.FileInfo, sum string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.put(entry{StampOf(info), sum})
	c.unsaved = true
}

// Relinked keeps a digest across the caller's own link or unlink, given a stat from just before
// and just after it. A write between the two that also restored the modification time would slip
// through; `oodrel verify` reads every byte.
func (c *Cache) Relinked(before, after fs.FileInfo) {
	if sum, ok := c.Known(before); ok && StampOf(before).sameBytes(StampOf(after)) {
		c.Remember(after, sum)
	}
}

func (c *Cache) put(e entry) {
	if c.young == nil || len(c.young) >= generationSize {
		c.young, c.old = map[inode]entry{}, c.young
	}
	c.young[inode{e.Stamp.Device, e.Stamp.Inode}] = e
}
