package jvm

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"oodrel/daemon/internal/jvm/applog"
	"oodrel/daemon/internal/jvm/keeper"
	"oodrel/internal/digest"
	"oodrel/internal/disk"
	"oodrel/internal/lazy"
	"oodrel/release"
)

const (
	useArchive  = "-XX:SharedArchiveFile="
	dumpArchive = "-XX:ArchiveClassesAtExit="
)

// Another agent may change any class. The others are the user's own sharing.
var againstSharing = lazy.Regexp(`-javaagent|-agentlib|-agentpath|-Xrun|-Xshare|SharedArchiveFile|ArchiveClassesAtExit|-XX:AOT`)

// sharing gives one launch a class data archive, or has it write one at its exit.
type sharing struct {
	*Kept
	launch Launch
	spec   keeper.Spec
	key    string
}

// shared returns the spec with class sharing, or as it is if anything stands in the way.
// live is the JVM that the spec is to restart, if it is not for a start now.
func (k *Kept) shared(spec keeper.Spec, launch Launch, live *Process) keeper.Spec {
	s := &sharing{Kept: k, launch: launch, spec: spec}
	idle, err := k.idleSlots()
	if !k.app.Run.ClassSharing {
		_ = sweepSlots(idle, 0) // they only take room
		return spec
	}
	if err == nil {
		s.key, err = s.makeKey()
	}
	if err == nil {
		err = s.choose(idle, live)
	}
	// One archive besides the newest serves the rollback of a platform.
	err = errors.Join(err, sweepSlots(idle, 2))
	if err != nil && live == nil {
		s.note("%v", err)
	}
	return s.spec
}

func (s *sharing) note(format string, args ...any) { noteSharing(s.spec.Log, format, args...) }

func noteSharing(log, format string, args ...any) {
	applog.Note(log, "class sharing: "+fmt.Sprintf(format, args...))
}

// makeKey names all that an archive depends on. The JVM itself compares each class of the
// launcher's jars with the archived one, so the domain and business layers are no part of it.
func (s *sharing) makeKey() (string, error) {
	options := slices.Clone(s.app.Run.JavaOptions)
	for _, pair := range s.spec.Env {
		if name, _, _ := strings.Cut(pair, "="); slices.Contains(optionVariables(), name) {
			options = append(options, pair)
		}
	}
	if option := againstSharing().FindString(strings.Join(options, " ")); option != "" {
		return "", fmt.Errorf("not used, since the JVM's options have %s", option)
	}
	java, err := filepath.EvalSymlinks(s.spec.Argv[0])
	if err != nil {
		return "", err
	}
	jdk := filepath.Dir(filepath.Dir(java))
	version, err := os.ReadFile(jdk + "/release")
	if err != nil {
		return "", fmt.Errorf("not used, since run.java is not a JDK's own java: %w", err)
	}
	key := fmt.Appendf(nil, "%q %q %q %v", options, jdk, version, s.spec.User)
	// The JVM knows these by their time stamps, so equal bytes are not enough.
	for _, path := range append([]string{jdk + "/lib/modules"}, s.classPath()...) {
		info, err := os.Stat(path)
		if err != nil {
			return "", fmt.Errorf("not used: %w", err)
		}
		key = fmt.Appendln(key, path, digest.StampOf(info).Inode, info.Size(), info.ModTime().UnixNano())
	}
	for _, file := range s.launch.Files {
		if file.Layer() == release.Platform {
			key = fmt.Appendln(key, file.Path, file.SHA256)
		}
	}
	return digest.Bytes(key)[:24], nil
}

func (s *sharing) classPath() []string {
	return slices.DeleteFunc([]string{s.launch.Jar, s.spec.Runtime}, func(path string) bool { return path == "" })
}

// withAgent lets a JVM that has the runtime use and write archives. It leaves out the few classes that the runtime changes.
var withAgent = []string{"-XX:+UnlockDiagnosticVMOptions", "-XX:+AllowArchivingWithJavaAgent"}

func (s *sharing) choose(idle []slot, live *Process) error {
	dumps := slices.DeleteFunc(slices.Clone(idle), func(other slot) bool { return !other.is(s.key) || !other.hasDump() })
	archive := s.findArchive()
	for _, dumped := range dumps {
		if archive != "" || live != nil {
			break
		}
		var err error
		if archive, err = s.accept(dumped); err != nil {
			s.note("the archive that a JVM wrote is dropped: %v", errors.Join(err, dumped.remove()))
		}
	}
	switch {
	case archive != "":
		s.spec.Argv = slices.Insert(s.spec.Argv, 1, append([]string{useArchive + archive}, withAgent...)...)
		if live == nil {
			s.note("starting from %s", archive)
		}
		err := os.Chtimes(filepath.Dir(archive), time.Time{}, time.Now())
		for _, spare := range dumps {
			err = errors.Join(err, os.RemoveAll(spare.out()))
		}
		return err
	case live == nil:
		return s.dump(true)
	case slot(filepath.Dir(filepath.Dir(optionOf(live.Spec, dumpArchive)))).is(s.key):
		return s.dump(false) // its own slot is spent once it has ended
	}
	return nil
}

func (s *sharing) findArchive() string {
	slots, _ := s.slots() // idleSlots has just read them
	for _, other := range slots {
		if archive := other.archive(); other.is(s.key) && archive != "" && keepIfIntact(archive, s.spec.Log) {
			return archive
		}
	}
	return ""
}

// accept makes an archive of a dump. The trial comes after the copy, which the JVM's user cannot change.
func (s *sharing) accept(dumped slot) (string, error) {
	return dumped.seal(func(copied string) error {
		return s.tryStrictly(useArchive+copied, "-XX:+VerifySharedSpaces", "-cp", strings.Join(s.classPath(), ":"))
	})
}

// dump has the JVM write an archive at its exit. A JVM that only takes another's place needs no trial.
func (s *sharing) dump(fresh bool) error {
	made, err := newSlot(s.sharingDir(), s.key, s.spec.User)
	if err == nil && fresh {
		err = errors.Join(s.tryStrictly(dumpArchive+made.dump()), disk.Discard(disk.Host(), made.dump()))
	} else if err == nil {
		err = made.markServed()
	}
	if err != nil {
		return fmt.Errorf("not used, since no archive can be written: %w", errors.Join(err, made.remove()))
	}
	// A dump warns of hundreds of classes, which would crowd the cause of a failed start out of its error.
	s.spec.Argv = slices.Insert(s.spec.Argv, 1, append([]string{dumpArchive + made.dump(), "-Xlog:cds*=off"}, withAgent...)...)
	if fresh {
		s.note("no archive fits yet, so this JVM writes one when it stops")
	}
	return nil
}

func (s *sharing) tryStrictly(options ...string) error {
	return s.try(s.spec, slices.Concat(options, withAgent, []string{"-Xshare:on"})...)
}

// optionOf reads an option of class sharing, which comes first, where none of the user's can be taken for it.
func optionOf(spec keeper.Spec, prefix string) string {
	if len(spec.Argv) > 1 {
		if path, found := strings.CutPrefix(spec.Argv[1], prefix); found && strings.HasPrefix(path, filepath.Dir(filepath.Dir(spec.Tree))+"/"+sharingName+"/") {
			return path
		}
	}
	return ""
}

// Proved tells class sharing that a JVM is healthy: its dump will be worth having, or its
// archive must be mapped by now. JDK 17 passes over an archive without a word.
func Proved(jvm Process) {
	if dump := optionOf(jvm.Spec, dumpArchive); dump != "" {
		if err := slot(filepath.Dir(filepath.Dir(dump))).markServed(); err != nil {
			noteSharing(jvm.Spec.Log, "this JVM's archive will not be used: %v", err)
		}
	}
	if archive := optionOf(jvm.Spec, useArchive); archive != "" {
		mapped, _ := os.ReadFile(fmt.Sprintf("/proc/%d/maps", jvm.PID)) // one that cannot be seen tells nothing
		if len(mapped) > 0 && !strings.Contains(string(mapped), filepath.Base(archive)) && disk.Host().Remove(archive) == nil {
			noteSharing(jvm.Spec.Log, "the JVM did not take %s, so it is dropped", archive)
		}
	}
}

// tendSharing looks at the archive once for each JVM that has died. The keeper repeats a command
// line unchecked, and a JVM crashes on a damaged archive but does without a missing one.
func (k *Kept) tendSharing() {
	record, _ := keeper.ReadRecord(k.keeper.Dir) // Revive reports it
	if record == nil || record.Restarts == 0 && record.Phase != keeper.Backoff {
		return
	}
	if archive := optionOf(record.Spec, useArchive); archive != "" && k.tended.Swap(record.JVM) != record.JVM {
		keepIfIntact(archive, record.Spec.Log)
	}
}
