package e2e

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"oodrel/internal/fixture"
)

// A move is a command, and the release that serves after it.
type move struct {
	args []string
	id   string
	mix  fixture.Mix
}

func (m move) String() string { return fmt.Sprint(m.args[0], " to ", m.id, " ", m.mix) }

func releaseID(n int) string { return fmt.Sprint("r", n) }

// A planner makes moves that each change a jar, since only then does the application begin with fresh data.
type planner struct {
	family fixture.Family
	random *rand.Rand
	// moves begins with the first release.
	moves []move
	// rolledBack holds the jars that the gate refuses unless it is told.
	rolledBack map[string]bool
}

// planMoves returns moves from the family's first mix on. A longer plan begins with the shorter one of that seed.
func planMoves(family fixture.Family, seed uint64, count int) []move {
	p := planner{family: family, random: rand.New(rand.NewPCG(seed, 0)), rolledBack: map[string]bool{}}
	p.moves = []move{{args: []string{"deploy"}, id: releaseID(0), mix: family.Mixes[0]}}
	for range count {
		p.moves = append(p.moves, p.next())
	}
	return p.moves[1:]
}

func (p *planner) last() move { return p.moves[len(p.moves)-1] }

func (p *planner) next() move {
	dice := p.random.IntN(6)
	switch {
	case len(p.moves) == 1:
		return p.deploy()
	case dice == 0 && p.last().args[0] == "deploy": // otherwise the way back is not the move before
		return p.rollback()
	case dice == 1:
		return p.activate()
	default:
		return p.deploy()
	}
}

// deploy changes, adds or removes one or two jars.
func (p *planner) deploy() move {
	near := slices.DeleteFunc(slices.Clone(p.family.Mixes), func(mix fixture.Mix) bool {
		changed := len(p.changedSlots(mix))
		return changed == 0 || changed > 2
	})
	mix, id := near[p.random.IntN(len(near))], releaseID(len(p.moves))
	args := []string{"deploy", id}
	for _, slot := range p.changedSlots(mix) {
		if variant := mix[slot.Artifact]; variant == fixture.Absent {
			args = append(args, "--remove", slot.Artifact)
		} else {
			args = append(args, "--"+slot.Layer, slot.Jars[variant])
		}
	}
	return move{append(args, p.override(mix)...), id, mix}
}

func (p *planner) rollback() move {
	target := p.moves[len(p.moves)-2]
	for _, slot := range p.changedSlots(target.mix) {
		if variant := p.last().mix[slot.Artifact]; variant != fixture.Absent {
			p.rolledBack[slot.Jars[variant]] = true
		}
	}
	return move{[]string{"rollback"}, target.id, target.mix}
}

// activate returns to a release that is too recent to have been pruned.
func (p *planner) activate() move {
	recent := slices.Clone(p.moves[max(0, len(p.moves)-10):])
	recent = slices.DeleteFunc(recent, func(earlier move) bool { return maps.Equal(earlier.mix, p.last().mix) })
	target := recent[p.random.IntN(len(recent))]
	return move{append([]string{"activate", target.id}, p.override(target.mix)...), target.id, target.mix}
}

func (p *planner) changedSlots(mix fixture.Mix) []fixture.Slot {
	return slices.DeleteFunc(slices.Clone(p.family.Slots), func(slot fixture.Slot) bool {
		return mix[slot.Artifact] == p.last().mix[slot.Artifact]
	})
}

// override returns the flags that a move to the mix needs, if it brings back a jar that was rolled back.
func (p *planner) override(mix fixture.Mix) (flags []string) {
	for _, slot := range p.changedSlots(mix) {
		if jar := slot.Jars[mix[slot.Artifact]]; p.rolledBack[jar] {
			delete(p.rolledBack, jar)
			flags = []string{"--allow", "rolled_back", "--reason", "nothing was wrong with it"}
		}
	}
	return flags
}
