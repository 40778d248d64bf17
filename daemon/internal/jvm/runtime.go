package jvm

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"oodrel/daemon/internal/jvm/applog"
	"oodrel/daemon/internal/jvm/keeper"
	"oodrel/internal/disk"
	"oodrel/loader/runtime"
)

// RuntimePath never changes, so that a start script can name it.
func RuntimePath(stateDir string) string { return filepath.Join(stateDir, "runtime.jar") }

// PlaceRuntime puts this version's runtime there. A JVM that runs keeps the file that it has opened.
func PlaceRuntime(path string) error {
	jar, err := runtime.Jar()
	if err != nil {
		return err
	}
	if present, _ := os.ReadFile(path); bytes.Equal(present, jar) { // one that cannot be read is replaced
		return nil
	}
	return disk.ReplaceDurably(disk.Host(), path, jar, 0o444)
}

func (k *Kept) moves() keeper.Moves {
	if !k.app.Run.Runtime {
		return keeper.Moves{}
	}
	overlaps := k.app.Overlaps()
	return keeper.Moves{Ports: overlaps && k.app.Nginx() == nil, Work: (overlaps || k.app.Strategy.Reloads()) && k.app.BlueGreen.HoldWork}
}

// withRuntime returns the spec with the runtime, or as it is if that would keep the JVM from starting.
func (k *Kept) withRuntime(spec keeper.Spec) keeper.Spec {
	if !k.app.Run.Runtime {
		return spec
	}
	if err := errors.Join(PlaceRuntime(k.runtime), takesAgents(spec.Argv[0], spec.Env, k.runtime)); err != nil {
		applog.Note(spec.Log, "starting without the runtime: "+err.Error())
		return spec
	}
	spec.Runtime, spec.Moves = k.runtime, k.moves()
	spec.Argv = slices.Insert(spec.Argv, 1, spec.Agent())
	return spec
}

// takesAgents knows a JRE that jlink has made without them.
func takesAgents(java string, env []string, jar string) error {
	if strings.Contains(jar, "=") {
		return errors.New("-javaagent cannot name a path with =, as state_dir has")
	}
	if strings.ContainsFunc(jar, func(r rune) bool { return r > unicode.MaxASCII }) && !readsUTF8(env) {
		return errors.New("state_dir is not ASCII, so the JVM needs a locale such as LANG=C.UTF-8")
	}
	java, _ = filepath.EvalSymlinks(java)
	described, _ := os.ReadFile(filepath.Dir(filepath.Dir(java)) + "/release") // a wrapper script has none
	if bytes.Contains(described, []byte("MODULES=")) && !bytes.Contains(described, []byte("java.instrument")) {
		return errors.New("this Java lacks the module java.instrument")
	}
	return nil
}

func readsUTF8(env []string) bool {
	for _, name := range []string{"LC_ALL=", "LC_CTYPE=", "LANG="} {
		if i := slices.IndexFunc(env, func(pair string) bool { return strings.HasPrefix(pair, name) && pair != name }); i >= 0 {
			return strings.HasSuffix(strings.ReplaceAll(strings.ToLower(env[i]), "-", ""), ".utf8")
		}
	}
	return false
}
