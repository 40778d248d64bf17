package knowledge

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// bruteLoops tries every order of distinct steps, and lists those that close without a person, from each of their steps.
func bruteLoops(parts []string) (loops []string) {
	var extend func(path []string)
	extend = func(path []string) {
		for _, id := range strings.Split("abcdef", "") {
			if !slices.Contains(parts, id+":LLM") || (path != nil && !slices.Contains(parts, path[len(path)-1]+">"+id)) {
				continue
			}
			longer := append(slices.Clone(path), id)
			switch slices.Index(path, id) {
			case 0:
				loops = append(loops, strings.Join(longer, " -> "))
			case -1:
				extend(longer)
			}
		}
	}
	extend(nil)
	return loops
}

func TestLoopRuleAgreesWithBruteForce(t *testing.T) {
	refused := 0
	for seed := range uint64(3000) {
		random := rand.New(rand.NewPCG(seed, 0))
		var before, after []string
		for _, id := range "abcdef" {
			agents := []string{"LLM", "LLM", human}
			then := random.IntN(3)
			now := []int{then, then, then, random.IntN(3)}[random.IntN(4)]
			before, after = append(before, fmt.Sprintf("%c:%s", id, agents[then])), append(after, fmt.Sprintf("%c:%s", id, agents[now]))
		}
		for range random.IntN(16) {
			edge, sides := fmt.Sprintf("%c>%c", 'a'+random.IntN(6), 'a'+random.IntN(6)), random.IntN(6)
			if sides != 0 {
				before = append(before, edge)
			}
			if sides != 1 {
				after = append(after, edge)
			}
		}
		old := bruteLoops(before)
		fresh := slices.DeleteFunc(bruteLoops(after), func(loop string) bool { return slices.Contains(old, loop) })
		found := Judge(side(flowFile, plain(strings.Join(before, " "))), side(flowFile, plain(strings.Join(after, " "))))
		found = slices.DeleteFunc(found, func(p Problem) bool { return p.Kind != Loop })
		require.Equal(t, len(fresh) > 0, len(found) > 0, "seed %d: %v to %v", seed, before, after)
		for _, p := range found {
			_, loop, _ := strings.Cut(p.Message, ": ")
			require.Contains(t, fresh, loop, "seed %d", seed)
		}
		refused += min(1, len(found))
	}
	require.InDelta(t, 1500, refused, 1200, "both verdicts must be common")
}

func BenchmarkLargestFlow(b *testing.B) {
	var parts []string
	for i := range maxSteps {
		parts = append(parts, fmt.Sprintf("s%d:LLM s%d>s%d s%d>s%d", i, i, (i+1)%maxSteps, i, i*7%maxSteps))
	}
	source := plain(strings.Join(parts, " "))
	for b.Loop() {
		Judge(side(flowFile, source), side(flowFile, source))
	}
}
