// Package tempdir makes private temporary directories that a signal does not leave behind.
package tempdir

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
)

// Signals reach the whole process, so this state is the process's too.
var (
	mu                     sync.Mutex
	dirs                   []string
	signals                = make(chan os.Signal, 1)
	interrupted, interrupt = context.WithCancel(context.Background())
	watch                  = sync.OnceFunc(func() { go exitAtSignal() })
)

// Fill makes a directory and has write fill it, which must stop when its context ends. A failure leaves nothing.
// For as long as a directory exists, a signal removes it and ends the process.
func Fill(write func(ctx context.Context, dir string) error) (dir string, err error) {
	mu.Lock()
	watch()
	for _, ending := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		if !signal.Ignored(ending) { // as under nohup
			signal.Notify(signals, ending)
		}
	}
	dir, err = os.MkdirTemp("", "oodrel-")
	if err == nil {
		dirs = append(dirs, dir)
		err = write(interrupted, dir)
	}
	mu.Unlock()
	if interrupted.Err() != nil {
		select {} // exitAtSignal has the last word
	}
	if err != nil {
		Remove(dir)
	}
	return dir, err
}

// Remove removes a directory that Fill has made.
func Remove(dir string) { remove(func(made string) bool { return made == dir }) }

// RemoveAll removes every directory. Files that are open stay readable; Windows keeps them for a later Remove.
func RemoveAll() { remove(func(string) bool { return true }) }

func remove(chosen func(dir string) bool) {
	mu.Lock()
	defer mu.Unlock()
	dirs = slices.DeleteFunc(dirs, func(dir string) bool { return chosen(dir) && os.RemoveAll(dir) == nil })
	if len(dirs) == 0 {
		signal.Stop(signals)
	}
}

func exitAtSignal() {
	received := <-signals
	interrupt()
	mu.Lock()
	for _, dir := range dirs {
		_ = os.RemoveAll(dir) // there is nobody left to tell
	}
	os.Exit(128 + int(received.(syscall.Signal)))
}
