package e2e

import (
	"fmt"
	"os"
	"slices"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/proc"
	"oodrel/internal/rig"
)

// handOverSoak has a shop with a daemon, whose v1 serves.
type handOverSoak struct {
	*rig.Shop
	daemon *rig.Process
	rounds int
	// tax is the version of that jar in each release.
	tax map[string]string
}

// TestSoakOfTheHandOver kills each process at each step of a deploy, and of a return to the standby. The sample has one step of each.
func TestSoakOfTheHandOver(t *testing.T) {
	t.Parallel()
	s := &handOverSoak{Shop: rig.NewShop(t, fixture.Boot, fixture.Tomcat), tax: map[string]string{"v1": "1.0"}}
	s.Set()
	s.Use(blueGreen, "bluegreen: {standby: 1h}", "keep: 1000")
	s.OK("deploy", "v1", "--dir", s.Tree())
	s.daemon = s.Serve()

	for i, victim := range []string{"daemon", "keeper", "old JVM", "new JVM"} {
		if os.Getenv("OODREL_SOAK_ROUNDS") == "" {
			s.play(victim, "deploy", 5+i)
			continue
		}
		for _, work := range []string{"deploy", "rollback"} {
			steps := 1
			for s.play(victim, work, steps) {
				steps++
			}
			t.Logf("%-8s killed at %d steps of a %s", victim, steps, work)
		}
	}
	s.TickedOnce("cron")
	booked := s.Bookings()
	assert.Len(t, slices.Compact(slices.Clone(booked)), len(booked), "a request was acted on twice")
	s.OK("verify")
}

func (s *handOverSoak) nextDeploy() []string {
	s.rounds++
	id, version := fmt.Sprint("r", s.rounds), fmt.Sprint("2.", s.rounds)
	s.tax[id] = version
	return []string{"deploy", id, "--biz", s.Tax(version), "--wait", "1m"}
}

// play reports whether the command was still running at that step.
func (s *handOverSoak) play(victim, work string, steps int) (inside bool) {
	args := s.nextDeploy()
	if work == "rollback" {
		s.OK(args...)
		args = []string{"rollback", "--wait", "1m"}
	}
	defer func() {
		if s.T.Failed() {
			s.T.Logf("the %s was killed after %d steps of %s; the keeper's log:\n%s", victim, steps, args, fixture.ReadFile(s.T, s.AppPath("run", "keeper.log")))
		}
	}()
	before := s.KeeperRecord()
	load := s.Load(s.Way, rig.Way{Port: s.Port, Fresh: true})
	command := s.Start(args...)
	s.AwaitSteps(command, steps)
	inside = !command.Ended()
	hadClients := s.kill(victim, before.JVM)

	fixture.Eventually(s.T, "the command has ended", command.Ended)
	status := s.awaitRest()
	if command.Wait().Code == 0 && work == "deploy" {
		require.Equal(s.T, args[1], status.Active, command.Output())
	}
	if failures := load.Stop(); !hadClients {
		require.Empty(s.T, failures[:min(len(failures), 5)])
	}
	require.Equal(s.T, status.Active, status.Serving)
	s.Serves(s.tax[status.Active])
	s.AwaitTick("rate", status.PID)
	s.OK("check")
	return inside
}

// kill reports whether its victim may have had clients.
func (s *handOverSoak) kill(victim string, old proc.ID) (hadClients bool) {
	switch record := s.KeeperRecord(); victim {
	case "daemon":
		s.daemon.End(syscall.SIGKILL)
		s.daemon = s.Serve()
		return false
	case "keeper":
		s.Kill(record.Keeper)
		return false
	case "old JVM":
		s.Kill(old)
		return true
	default:
		fresh := slices.DeleteFunc([]proc.ID{record.JVM, record.Beside.JVM}, func(jvm proc.ID) bool { return jvm == old || jvm.PID == 0 })
		s.Kill(fresh...)
		return slices.Contains(fresh, s.KeeperRecord().JVM) || record.Beside.Served
	}
}

// awaitRest only reads, so whatever recovers here does so by itself.
func (s *handOverSoak) awaitRest() (status api.AppStatus) {
	fixture.Eventually(s.T, "a healthy JVM serves, with at most a standby beside it", func() bool {
		require.LessOrEqual(s.T, len(s.JVMs()), 2, "a third JVM")
		status = s.Status()
		return status.InProgress == nil && status.Healthy && s.KeeperRecord().Keeper.Alive() && (status.Beside == nil || status.Beside.Role == "standby")
	})
	return status
}

func TestClientsOfAJVMThatDiesDoNotMeetTheUnprovedOne(t *testing.T) {
	t.Parallel()
	shop := rig.NewShop(t, fixture.Boot, fixture.Tomcat)
	shop.Set()
	shop.Use(blueGreen)
	shop.OK("deploy", "v1", "--dir", shop.Tree())
	load := shop.Load(shop.Way, rig.Way{Port: shop.Port, Fresh: true})
	gate, letFail := shop.Gate("runner")
	deploy := shop.Start("deploy", "v2", "--biz", shop.Tax("0.1", "wait-for="+gate, "fail=runner"))
	awaitRunner(shop, deploy, "0.1")

	shop.Kill(shop.KeeperRecord().JVM)
	shop.AwaitServing("tax", "1.0")
	shop.AwaitTick("rate", shop.KeeperRecord().JVM.PID)
	letFail()
	assert.Equal(t, int(fault.RolledBack), deploy.Wait().Code, deploy.Output())
	load.Stop()
	assert.NotContains(t, load.Versions(), "0.1")
	shop.Serves("1.0")
}
