package keeper

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"syscall"

	"oodrel/daemon/internal/jvm/applog"
	"oodrel/internal/proc"
)

// A JVM starts behind a gate: a copy of oodrel that waits for a pipe to close, and becomes the JVM
// only if the record then names it. Wherever the keeper dies, there is no JVM without a record,
// and no record of a JVM that never started.
const gateFlag = "--gate"

// launch starts a JVM once record has stored its id in dir. The channel yields how it ended.
func launch(dir string, spec Spec, record func(proc.ID) error) (<-chan string, error) {
	log, err := applog.Open(spec.Log)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	waiting, release, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer release.Close()
	jvm := self(Verb, gateFlag)
	jvm.Stdout, jvm.Stderr, jvm.ExtraFiles = log, log, []*os.File{waiting}
	if _, err := release.WriteString(dir); err != nil {
		return nil, errors.Join(err, waiting.Close())
	}
	if err := errors.Join(jvm.Start(), waiting.Close()); err != nil {
		return nil, err
	}
	id, err := proc.Identify(jvm.Process.Pid)
	ended := make(chan string, 1)
	go func() {
		_ = jvm.Wait() // the state tells the same
		ended <- jvm.ProcessState.String()
	}()
	if err == nil {
		err = record(id)
	}
	if err != nil {
		return nil, err
	}
	applog.Note(spec.Log, fmt.Sprintf("starting release %s as pid %d", spec.Release, id.PID))
	return ended, nil
}

func awaitRecord() (Spec, error) {
	pipe := os.NewFile(3, "gate")
	dir, err := io.ReadAll(pipe)
	if err := errors.Join(err, pipe.Close()); err != nil {
		return Spec{}, err
	}
	me, err := proc.Identify(os.Getpid())
	if err != nil {
		return Spec{}, err
	}
	record, err := ReadRecord(string(dir))
	if err != nil {
		return Spec{}, err
	}
	switch {
	case record != nil && record.JVM == me:
		return record.Spec, nil
	case record != nil && record.Beside != nil && record.Beside.JVM == me:
		record.Beside.Spec.Env = append(record.Beside.Spec.Env, "OODREL_BESIDE=1") // the runtime holds its work
		return record.Beside.Spec, nil
	}
	return Spec{}, errors.New("the keeper did not record this JVM, so it does not start")
}

func gate() error {
	spec, err := awaitRecord()
	if err != nil {
		return err
	}
	if user := spec.User; user != nil {
		if err := errors.Join(syscall.Setgroups(user.Groups), syscall.Setgid(user.GID), syscall.Setuid(user.UID)); err != nil {
			return fmt.Errorf("becoming user %d: %w", user.UID, err)
		}
	}
	if spec.Umask != nil {
		syscall.Umask(*spec.Umask)
	}
	if err := os.Chdir(spec.Dir); err != nil {
		return fmt.Errorf("user %d cannot enter its home: %w", os.Getuid(), err)
	}
	if _, err := os.ReadDir(spec.Tree); err != nil {
		return fmt.Errorf("user %d cannot read the release, so a directory above state_dir probably lacks o+x: %w", os.Getuid(), err)
	}
	if _, err := os.Stat(spec.Runtime); spec.Runtime != "" && err != nil { // the JVM would refuse to start
		fmt.Fprintln(os.Stderr, "oodrel: starting without the runtime:", err)
		spec.Argv = slices.DeleteFunc(spec.Argv, func(arg string) bool { return arg == spec.Agent() })
	}
	return fmt.Errorf("running %s: %w", spec.Argv[0], syscall.Exec(spec.Argv[0], spec.Argv, spec.Env))
}
