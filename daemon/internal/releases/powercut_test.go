package releases

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/disk"
	"oodrel/internal/disk/disktest"
)

const subsetsPerCut = 3

// slowSyncs lets whatever does not wait for a sync overtake it.
type slowSyncs struct{ disk.FS }

func (s slowSyncs) Sync(path string) error {
	time.Sleep(10 * time.Millisecond)
	return s.FS.Sync(path)
}

// cutEverywhere cuts the power after each operation of the command, and after its answer. It returns
// how many different disks that gives, and the first one that breaks a promise.
func (tr *trial) cutEverywhere(before func(disktest.Call) error) (disks int, broken error) {
	type cut struct {
		image        disktest.Image
		where        string
		acknowledged bool
	}
	var cuts []cut
	seen := map[string]bool{}
	d := tr.reset()
	take := func(where string, seed int, acknowledged bool) {
		survivals := []disktest.Survival{disktest.None, disktest.All}
		for subset := range subsetsPerCut {
			survivals = append(survivals, disktest.Some(uint64(seed*subsetsPerCut+subset)))
		}
		for i, survives := range survivals {
			image := d.PowerCut(survives)
			if key := fmt.Sprint(acknowledged, image.Key()); !seen[key] {
				seen[key], cuts = true, append(cuts, cut{image, fmt.Sprintf("%s (survival %d)", where, i), acknowledged})
			}
		}
	}
	d.Before, d.After = before, func(call disktest.Call) {
		take(fmt.Sprintf("after %s %s", call.Name, strings.TrimPrefix(call.Path, tr.root)), call.Index, false)
	}
	require.NoError(tr.t, tr.run(slowSyncs{d.FS()}, func(a *Service) error {
		err := tr.act(a)
		d.Between(func() { take("after the answer", 0, true) }) // pruning goes on meanwhile
		return err
	}))
	take("after the process has ended", 1, true)
	for i := range cuts {
		c := cuts[len(cuts)-1-i] // a missing sync shows soonest at the end
		require.NoError(tr.t, c.image.Restore())
		err := tr.judge(disk.Host(), c.acknowledged)
		if err == nil && tr.damaged {
			if err = tr.run(disk.Host(), tr.actAgain); err == nil {
				err = tr.judge(disk.Host(), true)
			}
		}
		if err != nil {
			return len(cuts), fmt.Errorf("a power cut %s: %w", c.where, err)
		}
	}
	return len(cuts), nil
}

func TestPowerCutAfterEachFileOperation(t *testing.T) {
	eachScenario(t, func(t *testing.T, tr *trial) {
		disks, broken := tr.cutEverywhere(nil)
		require.NoError(t, broken)
		require.Greater(t, disks, 5)
		t.Logf("%d operations, %d disks", len(tr.rehearsed), disks)
	})
}

// This is what shows that the test above can fail, and that none of these syncs is idle.
func TestPowerCutTestFailsWithoutASync(t *testing.T) {
	for _, c := range []struct{ scenario, synced string }{
		{"deploy that prunes", `/journal$`},
		{"rollback", `/journal$`},
		{"deploy that prunes", `/state/tmp/`},
		{"deploy that prunes", `/objects$`},
		{"deploy that prunes", `/manifests/v3.json$`},
		{"deploy that prunes", `/manifests$`},
		{"deploy that prunes", `/releases/.*/tax-3.jar$`},
		{"first deploy", `/v1/lib$`},
		{"deploy that prunes", `/releases$`},
		{"rollback", `/apps/finance$`},
		{"first deploy", `/state/apps$`},
		{"first deploy", `/state/\.new-`},
		{"adopt", `/home$`},
		{"eject", `eject.*/tax-2.jar$`},
	} {
		t.Run(c.scenario+" "+c.synced, func(t *testing.T) {
			t.Parallel()
			dropped := regexp.MustCompile(c.synced)
			_, broken := newTrial(t, scenarios[c.scenario]).cutEverywhere(func(call disktest.Call) error {
				return when(call.Name == "sync" && dropped.MatchString(call.Path), disktest.ErrDropped)
			})
			assert.Error(t, broken)
		})
	}
}
