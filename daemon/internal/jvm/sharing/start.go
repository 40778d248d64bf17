package sharing

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"oodrel/daemon/internal/jvm/applog"
	"oodrel/daemon/internal/jvm/keeper"
	"oodrel/internal/digest"
	"oodrel/internal/disk"
	"oodrel/internal/lazy"
	"oodrel/loader"
	"oodrel/release"
	"oodrel/release/gate"
)

const (
	useArchive  = "-XX:SharedArchiveFile="
	listClasses = "-XX:DumpLoadedClassList="
	// verify has the JVM do without a damaged archive, on which it would crash.
	verify = "-XX:+VerifySharedSpaces"
	// oldestJava is known to take a jar under another of its names.
	oldestJava = 17
	// anyPathJava is known to archive a jar whose path a URL would escape. Java 17 leaves it out without a word.
	anyPathJava = 21
)

var (
	against = lazy.Regexp(strings.Join([]string{
		// Another agent may count on the launcher.
		`-javaagent|-agentlib|-agentpath|-Xrun`,
		// The user's own sharing.
		`-Xshare|SharedArchiveFile|ArchiveClassesAtExit|DumpLoadedClassList|-XX:AOT`,
		// A file of options may hold either.
		`(^| |_OPTIONS=)@|-XX:VMOptionsFile|-XX:Flags`,
		// The archive would hold other versions of a multi-release jar's classes.
		`-Djdk\.util\.jar\.`,
	}, "|"))
	escapedInURL = lazy.Regexp(`[^-\w./+@,~]`)
)

// Note writes to a release's log.
func Note(log, format string, args ...any) {
	applog.Note(log, "class sharing: "+fmt.Sprintf(format, args...))
}

// Command returns the spec's command with class sharing, or as it is with the reason. The options
// and the environment are those of the spec that run no code.
func (s Store) Command(spec keeper.Spec, options, env []string) ([]string, error) {
	flat, err := flatten(spec)
	if err != nil {
		return spec.Argv, err
	}
	job := job{Java: spec.Argv[0], Options: options, Env: env, User: spec.User, Tree: spec.Tree, Jars: flat.Front}
	if spec.Runtime != "" { // an agent adds this module, and Java 25 complains of an archive without it
		job.Options = append(slices.Clone(options), "--add-modules=java.instrument")
	}
	key, err := job.key()
	if err != nil {
		return spec.Argv, err
	}
	if err := placeClasses(spec); err != nil {
		return spec.Argv, fmt.Errorf("the application's classes cannot be put beside its jar: %w", err)
	}
	added, err := s.slot(key).options(job, spec.Launch)
	if err != nil {
		return spec.Argv, err
	}
	if len(flat.Behind) > 0 {
		Note(spec.Log, "left out of the archive to keep the launcher's order: %d of the platform's jars; %s", len(flat.Behind), flat.Behind[0])
	}
	return slices.Insert(flat.Args, 1, added...), nil
}

func flatten(spec keeper.Spec) (loader.Flat, error) {
	jvmOptions := slices.DeleteFunc(slices.Concat(spec.Argv[1:], spec.Env), func(word string) bool {
		return word == spec.Agent() || strings.IndexAny(word, "-@") != 0 && !strings.Contains(word, "_OPTIONS=")
	})
	if option := against().FindString(strings.Join(jvmOptions, " ")); option != "" {
		return loader.Flat{}, fmt.Errorf("the JVM's options have %s", strings.TrimSpace(option))
	}
	jdk, err := gate.JDKOf(spec.Argv[0])
	switch {
	case err != nil:
		return loader.Flat{}, fmt.Errorf("run.java is not a JDK's own java: %w", err)
	case jdk.Release < oldestJava:
		return loader.Flat{}, fmt.Errorf("it needs Java %d or later", oldestJava)
	case jdk.Release < anyPathJava && escapedInURL().MatchString(filepath.Dir(spec.Tree)):
		return loader.Flat{}, fmt.Errorf("it needs Java %d or later, or a state_dir without %q", anyPathJava, escapedInURL().FindString(spec.Tree))
	case filepath.Dir(spec.Jar) == spec.Tree:
		return loader.Flat{}, errors.New("the home has no copy of the application jar")
	}
	inPlatform := func(path string) bool {
		return release.LayerOf(strings.TrimPrefix(path, spec.Tree+"/")) == release.Platform
	}
	return new(loader.Resolver).Flatten(loader.Launch{Args: spec.Argv, Env: spec.Env, Dir: spec.Dir}, spec.Tree, inPlatform)
}

// placeClasses writes into the home, which the application's user may own. So it follows no link out of it.
func placeClasses(spec keeper.Spec) error {
	application, info, err := digest.OpenRegular(spec.Tree + "/" + release.AppJar)
	if err != nil {
		return err
	}
	defer application.Close()
	jar, err := loader.ClassesJar(application, info.Size())
	if err != nil {
		return err
	}
	home, err := os.OpenRoot(filepath.Dir(spec.Jar))
	if err != nil {
		return err
	}
	defer home.Close()
	name := filepath.Base(spec.Jar) + loader.ClassesSuffix
	if holds(home, name, jar) {
		return nil
	}
	// Those who may read the application jar may read its classes, and no others.
	like, err := home.Lstat(filepath.Base(spec.Jar))
	if err != nil {
		return err
	}
	const staged = ".oodrel-new"
	if err := disk.Discard(disk.Host().Inside(home), staged); err != nil {
		return err
	}
	file, err := home.OpenFile(staged, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(jar)
	if err := errors.Join(err, file.Chown(disk.Owner(like)), file.Chmod(like.Mode()&0o444), file.Sync(), file.Close()); err != nil {
		return errors.Join(err, home.Remove(staged))
	}
	return home.Rename(staged, name)
}

func holds(home *os.Root, name string, want []byte) bool {
	file, err := home.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return false
	}
	present, err := io.ReadAll(io.LimitReader(file, int64(len(want))+1))
	return err == nil && bytes.Equal(present, want)
}

// Proved is for a healthy JVM: its list of classes is worth an archive, or its archive is mapped by now.
func (s Store) Proved(spec keeper.Spec, pid int) {
	if list := s.optionOf(spec, listClasses); list != "" {
		if err := keeper.Detach(Verb, list, spec.Log); err != nil {
			Note(spec.Log, "no archive was made: %v", err)
		}
	}
	archive := s.optionOf(spec, useArchive)
	if archive == "" {
		return
	}
	// Java 17 passes over an archive without a word.
	mapped, err := os.ReadFile(fmt.Sprintf("/proc/%d/maps", pid))
	switch {
	case err != nil || len(mapped) == 0:
		Note(spec.Log, "cannot see whether pid %d uses the archive: %v", pid, cmp.Or(err, os.ErrProcessDone))
	case bytes.Contains(mapped, []byte(strings.TrimPrefix(archive, string(s)))):
		Note(spec.Log, "pid %d uses %s", pid, archive)
	default:
		Note(spec.Log, "pid %d did not take %s, which is damaged or does not fit; the next start makes another", pid, archive)
		if err := disk.Discard(disk.Host(), archive); err != nil {
			Note(spec.Log, "%v", err)
		}
	}
}

// optionOf reads the option that Command has put first, where none of the user's can be taken for it.
func (s Store) optionOf(spec keeper.Spec, option string) string {
	if len(spec.Argv) < 2 || !strings.HasPrefix(spec.Argv[1], option+string(s)+"/") {
		return ""
	}
	return strings.TrimPrefix(spec.Argv[1], option)
}
