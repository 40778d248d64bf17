package releases

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/disk"
	"oodrel/internal/disk/disktest"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
)

// faults decide the fate of each call, once the chosen one has been reached.
var faults = map[string]func(call disktest.Call, first bool) error{
	"one error or failed sync": func(_ disktest.Call, first bool) error { return when(first, syscall.EIO) },
	"one short write": func(call disktest.Call, first bool) error {
		return when(first && call.Name == "write", disktest.ErrShortWrite)
	},
	"the disk stays full": func(call disktest.Call, _ bool) error {
		return when(slices.Contains([]string{"create", "append", "write", "mkdir", "link", "symlink"}, call.Name), syscall.ENOSPC)
	},
	"the process dies": func(disktest.Call, bool) error { return syscall.EIO },
}

func when(condition bool, err error) error {
	if condition {
		return err
	}
	return nil
}

func TestEachFileOperationFailsInTurn(t *testing.T) {
	eachScenario(t, func(t *testing.T, tr *trial) {
		hits := 0
		for index, call := range tr.rehearsed {
			for _, kind := range kindsFor(call, index) {
				if tr.failAt(t, kind, index, faults[kind]) {
					hits++
				}
			}
		}
		require.Greater(t, hits, len(tr.rehearsed))
		t.Logf("%d operations, %d faults", len(tr.rehearsed), hits)
	})
}

// kindsFor lists the faults that can strike the call. Unless `make faults` asks for all, every eighth
// call meets them all, and each other one a seeded choice.
func kindsFor(call disktest.Call, index int) []string {
	kinds := slices.DeleteFunc(slices.Sorted(maps.Keys(faults)), func(kind string) bool { return faults[kind](call, true) == nil })
	if os.Getenv("OODREL_ALL_FAULTS") != "" || index%8 == 0 {
		return kinds
	}
	return []string{kinds[rand.New(rand.NewPCG(uint64(index), 0)).IntN(len(kinds))]}
}

// failAt reports whether the fault had a call to strike.
func (tr *trial) failAt(t *testing.T, kind string, index int, fate func(disktest.Call, bool) error) (struck bool) {
	d, where := tr.reset(), ""
	d.Before = func(call disktest.Call) error {
		if call.Index < index {
			return nil
		}
		err := fate(call, call.Index == index)
		if err != nil && !struck {
			struck, where = true, fmt.Sprintf("%s at %s %s", kind, call.Name, strings.TrimPrefix(call.Path, tr.root))
		}
		return err
	}
	err := tr.run(d.FS(), tr.act)
	if err != nil && kind == "the disk stays full" {
		require.Contains(t, err.Error(), "no space left on device", where)
	}
	// The same disk goes on, so that what the failed command left unsynced is still at risk at the end.
	d.Before = nil
	require.NoError(t, tr.judge(d.FS(), err == nil), "%s: %v", where, err)
	require.NoError(t, tr.run(d.FS(), tr.actAgain), "%s, then a second try", where)
	require.NoError(t, d.PowerCut(disktest.None).Restore())
	require.NoError(t, tr.judge(disk.Host(), true), "%s, then a second try and a power cut", where)
	return struck
}

// actAgain is the operator's second try. A rollback of a jar would go one version further each time.
func (tr *trial) actAgain(a *Service) error {
	if now, err := tr.view(a); err != nil || now.active == "taken-back" {
		return err
	}
	return tr.act(a)
}

func TestJVMServesAgainWhicheverWriteOfARestartFails(t *testing.T) {
	t.Parallel()
	fixture.Tool(t, "java")
	port := fixture.FreePort(t)
	w := worldIn(t, fixture.PublicDir(t), fmt.Sprintf("service: {start: [./start.sh], stop: [./stop.sh], port: %d, pid_file: ../../app.pid}", port))
	fixture.LightTree(t, w.home)
	for name, line := range map[string]string{
		"start.sh": fmt.Sprintf("java %s -Dloader.path=lib -Dserver.port=%d -jar app.jar &\necho $! > ../../app.pid", strings.Join(fixture.QuickJVM, " "), port),
		"stop.sh":  `kill "$(cat ../../app.pid)" && rm ../../app.pid`,
	} {
		require.NoError(t, os.WriteFile(w.home+"/"+name, []byte("#!/bin/sh\n"+line+"\n"), 0o755))
	}
	t.Cleanup(func() { w.must(plain((*Service).Stop)) })
	w.must(adopt, plain((*Service).Start))

	for skipped, done := 0, false; !done; skipped++ {
		d, err := disktest.New(w.root)
		require.NoError(t, err)
		stored, intended, count := after("sync", "/releases"), after("sync", "/journal"), 0
		d.Before = func(call disktest.Call) error {
			if strings.HasSuffix(call.Path, "/journal.copy") || strings.HasSuffix(call.Path, "/run/records") { // an operation does without them
				return nil
			}
			if stored(call) && intended(call) {
				count++
			}
			return when(count == skipped+1, syscall.EIO)
		}
		id := fmt.Sprint("r", skipped)
		err = w.run(d.FS(), deploy(id, w.biz("tax", fmt.Sprint("2.", skipped))))
		w.must(func(a *Service) error {
			status := statusOf(t, a)
			require.True(t, status.Healthy, "%v", err)
			assert.Equal(t, status.Active, status.Serving)
			assert.Empty(t, status.Findings)
			if done = err == nil; !done && status.Active != id {
				assert.Equal(t, fault.RolledBack, fault.From(err).Exit, err)
			}
			return nil
		})
		require.True(t, !done || skipped > 5, "the faults must have struck")
	}
}
