package knowledge

import (
	"slices"
	"strings"

	"oodrel/internal/digraph"
)

// graph is a part of a flow. An edge counts whatever direction it declares.
type graph struct {
	next map[string][]string
	// tangle is the same for steps that lead to each other, and is one of them.
	tangle map[string]string
}

func (f *flow) graphOf(keep func(step) bool) graph {
	var ids []string
	next, kept := map[string][]string{}, map[string]bool{}
	for _, s := range f.steps {
		ids = append(ids, s.id)
		kept[s.id] = kept[s.id] || (s.id != "" && keep(s))
	}
	for _, e := range f.edges {
		if kept[e.from] && kept[e.to] {
			next[e.from] = append(next[e.from], e.to)
		}
	}
	tangle := map[string]string{}
	for _, component := range digraph.Components(ids, func(id string) []string { return next[id] }) {
		for _, id := range component {
			tangle[id] = component[len(component)-1]
		}
	}
	return graph{next, tangle}
}

func anyStep(step) bool { return true }

func unattended(s step) bool { return s.performer != human }

func surelyUnattended(s step) bool { return unattended(s) && !s.mayHoldPerson() }

func (g graph) loopsThrough(l link) bool {
	return g.tangle[l.from] == g.tangle[l.to] && slices.Contains(g.next[l.from], l.to)
}

// path lists the steps of a shortest way, with both ends, or none.
func (g graph) path(from, to string) (ids []string) {
	cameFrom := map[string]string{from: ""}
	for queue := []string{from}; len(queue) > 0; queue = queue[1:] {
		if queue[0] == to {
			for at := to; at != ""; at = cameFrom[at] {
				ids = append(ids, at)
			}
			slices.Reverse(ids)
			return ids
		}
		for _, id := range g.next[queue[0]] {
			if _, reached := cameFrom[id]; !reached {
				cameFrom[id], queue = queue[0], append(queue, id)
			}
		}
	}
	return nil
}

// leads holds if one edge or more lead from one step to the other.
func (g graph) leads(from, to string) bool {
	inTangle := func(id string) bool { return g.tangle[id] == g.tangle[to] }
	return slices.ContainsFunc(g.next[from], inTangle) || (from != to && g.path(from, to) != nil)
}

// newLoops names one loop for each tangle. A loop is new just if one of its edges lay on no such loop before.
func newLoops(file *File, f *flow, earlier []*flow) (problems []Problem) {
	var named []string
	for pass, keep := range []func(step) bool{surelyUnattended, unattended} {
		now := f.graphOf(keep)
		var then []graph
		for _, old := range earlier {
			then = append(then, old.graphOf(keep))
		}
		done := map[string]bool{}
		for _, id := range named {
			done[now.tangle[id]] = true
		}
		for _, e := range f.edges {
			loopedBefore := func(g graph) bool { return g.loopsThrough(e.link) }
			if done[now.tangle[e.to]] || !now.loopsThrough(e.link) || slices.ContainsFunc(then, loopedBefore) {
				continue
			}
			p := file.problem(Loop, "the flow %s has a loop with no HUMAN step: %s -> %s", f.id, e.from, strings.Join(now.path(e.to, e.from), " -> "))
			if pass > 0 {
				p.Doubtful, p.Message = true, p.Message+"; a flow that it calls may have one"
			}
			problems, named, done[now.tangle[e.to]] = append(problems, p), append(named, e.to), true
		}
	}
	return problems
}
