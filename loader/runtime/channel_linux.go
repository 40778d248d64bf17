package runtime

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"oodrel/internal/proc"
)

const (
	factsPrefix = "/oodrel-facts-"
	// The runtime opens its file before the application opens any, so it is among the first.
	firstDescriptors = 128
	maxFacts         = 32 << 20
	sendTimeout      = time.Second
)

// Channel speaks with one JVM's runtime, through two of its descriptors: a file of facts, and a pipe
// for commands. Facts that were there when the JVM ended can still be read.
type Channel struct {
	jvm proc.ID

	mu     sync.Mutex
	file   *os.File
	offset int64
	facts  Facts
	pipe   *os.File
	// changes is an inotify instance that watches the file.
	changes *os.File
}

// Of returns the channel to a JVM, which may have no runtime, or none yet.
func Of(jvm proc.ID) *Channel { return &Channel{jvm: jvm} }

// FactsOf looks once.
func FactsOf(jvm proc.ID) Facts {
	channel := Of(jvm)
	defer channel.Close()
	return channel.Read()
}

// Read returns all that has been reported by now.
func (c *Channel) Read() Facts {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.file == nil {
		c.file = c.findFacts()
	}
	if c.file == nil {
		return c.facts
	}
	news, err := io.ReadAll(io.NewSectionReader(c.file, c.offset, maxFacts-c.offset))
	if err != nil {
		c.facts.Problem = "its report cannot be read: " + err.Error()
	}
	c.offset += int64(c.facts.fold(news))
	return c.facts
}

// Await returns once there is more to read, or after that long.
func (c *Channel) Await(limit time.Duration) {
	changes := c.watch()
	if changes == nil {
		time.Sleep(limit)
		return
	}
	if changes.SetReadDeadline(time.Now().Add(limit)) == nil {
		_, _ = changes.Read(make([]byte, 4096)) // whatever ends the wait, the caller looks
	}
}

// watch returns nil while there are no facts, or if the user has no inotify instance left.
func (c *Channel) watch() *os.File {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.changes != nil || c.file == nil {
		return c.changes
	}
	instance, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil
	}
	c.changes = os.NewFile(uintptr(instance), "changes")
	_, _ = unix.InotifyAddWatch(instance, fmt.Sprint("/proc/self/fd/", c.file.Fd()), unix.IN_MODIFY) // else each wait takes its full time
	return c.changes
}

// findFacts takes a JVM that cannot be looked at for one without a runtime. The self-check reports that.
func (c *Channel) findFacts() *os.File {
	dir, err := os.Open(fmt.Sprintf("/proc/%d/fd", c.jvm.PID))
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(firstDescriptors)
	for _, name := range names {
		if target, _ := os.Readlink(dir.Name() + "/" + name); strings.Contains(target, factsPrefix) {
			file, _ := c.open(name, 0, os.O_RDONLY)
			return file
		}
	}
	return nil
}

// open takes only what has no name. The JVM chooses where its descriptor leads, and root must not open just anything.
func (c *Channel) open(descriptor string, kind fs.FileMode, flag int) (*os.File, error) {
	handle, err := os.OpenFile(fmt.Sprintf("/proc/%d/fd/%s", c.jvm.PID, descriptor), unix.O_PATH, 0)
	if err != nil {
		return nil, err
	}
	defer handle.Close()
	path := fmt.Sprint("/proc/self/fd/", handle.Fd())
	info, err := handle.Stat()
	if err != nil {
		return nil, err
	}
	target, _ := os.Readlink(path)
	stat, _ := info.Sys().(*syscall.Stat_t)
	if info.Mode().Type() != kind || (stat.Nlink != 0 && !strings.HasPrefix(target, "pipe:")) || !c.jvm.Alive() {
		return nil, fmt.Errorf("descriptor %s of pid %d is not the runtime's", descriptor, c.jvm.PID)
	}
	return os.OpenFile(path, flag|syscall.O_NONBLOCK, 0)
}

// Send writes one command, made of these words.
func (c *Channel) Send(words ...any) (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.facts.Commands == 0 {
		return errors.New("the JVM's runtime takes no commands")
	}
	if c.pipe == nil {
		c.pipe, err = c.open(fmt.Sprint(c.facts.Commands), fs.ModeNamedPipe, os.O_WRONLY)
	}
	if err != nil {
		return err
	}
	if err := c.pipe.SetWriteDeadline(time.Now().Add(sendTimeout)); err != nil {
		return err
	}
	_, err = fmt.Fprintln(c.pipe, words...)
	return err
}

// Close lets go of the descriptors.
func (c *Channel) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.file.Close()
	c.pipe.Close()
	go c.changes.Close() // that takes the kernel some milliseconds
}
