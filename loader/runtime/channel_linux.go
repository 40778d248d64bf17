package runtime

import (
	"cmp"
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
	// generation is the one that it tells of, or 0 for whichever serves.
	generation int

	mu sync.Mutex
	// whole has the JVM's facts, and own those of the generation ownNumber, unless that is the first.
	whole, own report
	ownNumber  int
	pipe       *os.File
	// changes is an inotify instance that watches the files.
	changes *os.File
}

// report is one file of facts, as far as it has been read.
type report struct {
	file   *os.File
	offset int64
	facts  Facts
}

func (r *report) update() {
	if r.file == nil {
		return
	}
	news, err := r.since(r.offset)
	if err != nil {
		r.facts.Problem = "its report cannot be read: " + err.Error()
	}
	r.offset += int64(r.facts.fold(news))
}

func (r *report) since(offset int64) ([]byte, error) {
	return io.ReadAll(io.NewSectionReader(r.file, offset, maxFacts-offset))
}

// Of returns the channel to a JVM, which may have no runtime, or none yet.
func Of(jvm proc.ID) *Channel { return &Channel{jvm: jvm} }

// OfGeneration is Of for one generation. Once that has retired, it counts as closed. With 0, it is whichever serves.
func OfGeneration(jvm proc.ID, number int) *Channel { return &Channel{jvm: jvm, generation: number} }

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
	if c.whole.file == nil {
		c.whole.file = c.findFacts()
	}
	facts, whole := c.read()
	if !whole { // the generation may have retired between the two files
		facts, _ = c.read()
	}
	return facts
}

func (c *Channel) read() (facts Facts, whole bool) {
	c.whole.update()
	facts = c.whole.facts
	generation := facts.Serving
	if c.generation != 0 && c.generation != generation.Number {
		generation = facts.Candidate
	}
	switch {
	case c.generation != 0 && c.generation != generation.Number:
		facts.Application = Application{Spring: facts.Spring, State: Closed}
		return facts, true
	case generation.Descriptor == 0:
		return facts, true
	case generation.Number != c.ownNumber || c.own.file == nil:
		c.follow(generation)
	}
	c.own.update()
	facts.Application, facts.Problem = c.own.facts.Application, cmp.Or(facts.Problem, c.own.facts.Problem)
	if facts.State == "" { // its main method has yet to reach Spring
		facts.State = Starting
	}
	facts.Spring = cmp.Or(facts.Spring, c.whole.facts.Spring)
	return facts, c.own.file != nil
}

// follow opens a generation's file, unless its descriptor has come to be another's.
func (c *Channel) follow(generation Generation) {
	c.own.file.Close()
	c.own, c.ownNumber = report{}, generation.Number
	file, err := c.open(fmt.Sprint(generation.Descriptor), 0, os.O_RDONLY)
	if err != nil {
		return
	}
	if target, _ := os.Readlink(pathOf(file)); !strings.Contains(target, fmt.Sprintf("/oodrel-generation-%d-", generation.Number)) {
		file.Close()
		return
	}
	c.own.file = file
	go c.changes.Close() // the next wait watches this file too
	c.changes = nil
}

func pathOf(file *os.File) string { return fmt.Sprint("/proc/self/fd/", file.Fd()) }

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
	if c.changes != nil || c.whole.file == nil {
		return c.changes
	}
	instance, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil
	}
	c.changes = os.NewFile(uintptr(instance), "changes")
	for _, file := range []*os.File{c.whole.file, cmp.Or(c.own.file, c.whole.file)} {
		_, _ = unix.InotifyAddWatch(instance, pathOf(file), unix.IN_MODIFY) // else each wait takes its full time
	}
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
	path := pathOf(handle)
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
	if c.whole.facts.Commands == 0 {
		return errors.New("the JVM's runtime takes no commands")
	}
	if c.pipe == nil {
		c.pipe, err = c.open(fmt.Sprint(c.whole.facts.Commands), fs.ModeNamedPipe, os.O_WRONLY)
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
	c.whole.file.Close()
	c.own.file.Close()
	c.pipe.Close()
	go c.changes.Close() // that takes the kernel some milliseconds
}
