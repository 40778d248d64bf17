package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"oodrel/daemon/api"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

// TestFleetSoak strikes during each rollout and rollback. A process that is suspended stands for one that is cut off.
func TestFleetSoak(t *testing.T) {
	t.Parallel()
	rounds, _ := strconv.Atoi(os.Getenv("OODREL_FLEET_ROUNDS"))
	seed, _ := strconv.ParseUint(os.Getenv("OODREL_FLEET_SEED"), 10, 64)
	f := rig.NewFleet(t, 3)
	f.Heartbeat = "300ms"
	for range 4 {
		f.Join(rig.NewHeld(t), "")
	}
	f.AwaitOK()
	soak := fleetSoak{Fleet: f, random: rand.New(rand.NewPCG(seed, 1)), versions: []string{"1.0"}, counts: map[string]int{}}
	for round := range max(rounds, 4) {
		soak.round(round)
	}
	t.Log(soak.counts)
}

type fleetSoak struct {
	*rig.Fleet
	random *rand.Rand
	// versions is the fleet's way back, by the version of tax.
	versions []string
	counts   map[string]int
}

func (s *fleetSoak) round(n int) {
	before, began, key := s.versions[len(s.versions)-1], time.Now(), fmt.Sprint("round-", n)
	target, command := fmt.Sprint(n+2), []string{"fleet", "deploy"}
	mend := func() {}
	switch choice := s.random.IntN(10); {
	case choice < 4 && len(s.versions) > 1:
		target, command = s.versions[len(s.versions)-2], []string{"fleet", "rollback"}
	case choice == 9:
		mend = s.Hosts[s.random.IntN(len(s.Hosts))].Flag("fail")
		fallthrough
	default:
		command = append(command, "--biz", s.Jar("tax", target))
	}
	s.ask(append(command, "--waves", "1,2", "--detach", "--idempotency-key", key)...)
	time.Sleep(time.Duration(s.random.IntN(400)) * time.Millisecond) // the moment of the fault
	struck := s.strike()
	s.Await("it has ended or halted", func(fleet api.FleetOutput) bool { return !fleet.Rollout.Open() || fleet.Rollout.Halted })
	mend()
	end := s.Await("it has ended", func(fleet api.FleetOutput) bool {
		if fleet.Rollout.Halted {
			s.Run("fleet", "resume", "--detach")
		}
		return !fleet.Rollout.Open()
	}).Rollout
	if end.Undoes != "" {
		s.versions = s.versions[:len(s.versions)-1]
	} else if end.Phase == api.Succeeded {
		s.versions = append(s.versions, target)
	}
	s.counts[command[1]+" "+string(end.Phase)]++
	s.counts[struck]++
	s.check(fmt.Sprint(key, ", ", command[1], " to ", target, ", ", struck), began, before, target)
}

// ask repeats a command for as long as NATS is electing.
func (s *fleetSoak) ask(command ...string) {
	fixture.Eventually(s.T, "the rollout begins", func() bool {
		result := s.Run(command...)
		require.Contains(s.T, []fault.Exit{0, fault.Pending, fault.Busy, fault.Refused, fault.RolledBack}, fault.Exit(result.Code), result)
		return result.Code != int(fault.Busy) && !strings.Contains(result.Stderr, "no_hosts")
	})
}

// strike lasts until the rest has noticed, or the rollout has ended.
func (s *fleetSoak) strike() string {
	host, server := s.random.IntN(len(s.Hosts)), s.NATS.Servers[s.random.IntN(3)]
	noticed := func() {
		s.Await("the fault is noticed", func(fleet api.FleetOutput) bool {
			return !fleet.Rollout.Open() || slices.ContainsFunc(fleet.Hosts, func(h api.FleetHost) bool { return h.Silent }) || fleet.Rollout.Halted
		})
	}
	switch choice := s.random.IntN(20); {
	case choice == 0:
		server.End(syscall.SIGKILL)
		noticed()
		server.Start()
		server.AwaitReady()
		return "a server killed"
	case choice == 1:
		server.Signal(syscall.SIGSTOP)
		time.Sleep(3 * time.Second) // the length of the partition
		server.Signal(syscall.SIGCONT)
		server.AwaitReady()
		return "a server cut off"
	case choice < 5:
		for i, daemon := range s.Daemons {
			daemon.End(syscall.SIGKILL)
			s.Daemons[i] = s.Hosts[i].Serve()
		}
		return "every host killed, and so the conductor"
	case choice < 13:
		s.Daemons[host].End(syscall.SIGKILL)
		if choice < 9 {
			noticed()
		}
		s.Daemons[host] = s.Hosts[host].Serve()
		return "a host killed"
	}
	s.Daemons[host].Signal(syscall.SIGSTOP)
	noticed()
	s.Daemons[host].Signal(syscall.SIGCONT)
	return "a host cut off"
}

// check also requires that no host has had any other release in between.
func (s *fleetSoak) check(round string, began time.Time, allowed ...string) {
	want := s.versions[len(s.versions)-1]
	var last api.FleetOutput
	defer func() {
		if s.T.Failed() {
			status, _ := json.Marshal(last)
			s.T.Log(round, string(status))
		}
	}()
	s.Await(round+": every host has "+want, func(fleet api.FleetOutput) bool {
		last = fleet
		for i, version := range s.Versions("tax") {
			// One that was away has met its broken balancer only as it caught up.
			host := fleet.Hosts[i]
			isListed := !fleet.OK && strings.Contains(host.Why, "balancer.drain")
			if host.Silent || (!isListed && (version != want || len(host.Drift) > 0)) {
				return false
			}
		}
		return true
	})
	if !last.OK {
		s.counts["a host listed with its reason"]++
	}
	for _, h := range s.Hosts {
		for _, done := range rig.JSON[api.HistoryOutput](h, 0, "history", "--limit", "12").Operations {
			for _, change := range done.Changes {
				if done.Started.After(began) && done.Action != "prepare" && change.To != nil {
					require.Contains(s.T, allowed, change.To.Version, round)
				}
			}
		}
	}
}
