package fleet

import (
	"strconv"
	"strings"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/release"
)

const defaultWaves, byLabel = "1,25%,100%", "by:"

// The hundredths that are added to a share.
const roundDown, roundUp = 0, 99

// countOf reads a number of hosts, or a share of them.
func countOf(text string, hosts, rounding int) (count int, ok bool) {
	digits, isShare := strings.CutSuffix(strings.TrimSpace(text), "%")
	count, err := strconv.Atoi(digits)
	if err != nil || count < 0 || (isShare && count > 100) {
		return 0, false
	}
	if isShare {
		count = (count*hosts + rounding) / 100
	}
	return count, true
}

// waveSizes says how many of so many hosts have a change after each wave. The last has them all, and with a label is one wave for each value.
func waveSizes(waves string, hosts int) (sizes []int, label string, err error) {
	for wave := range strings.SplitSeq(waves, ",") {
		key, isLabel := strings.CutPrefix(strings.TrimSpace(wave), byLabel)
		size, ok := countOf(wave, max(hosts, 1), roundUp)
		switch {
		case label != "" || len(waves) > 200 || (isLabel && release.CheckID(key) != nil) || (!isLabel && (!ok || size < 1)):
			return nil, "", api.BadRequest("the wave %.40q is neither a number of hosts, nor a percentage, nor a label that comes last", wave).
				WithHint("write them like %s or 1,%szone", defaultWaves, byLabel)
		case isLabel:
			label = key
		default:
			sizes = append(sizes, min(size, hosts))
		}
	}
	return append(sizes, hosts), label, nil
}

func checkPace(pace api.Pace) error {
	if _, ok := countOf(pace.MaxFailures, 1, roundDown); !ok && pace.MaxFailures != "" {
		return api.BadRequest("max_failures is a number of hosts or a percentage, not %.40q", pace.MaxFailures)
	}
	if pace.MinHealthy < 0 {
		return api.BadRequest("min_healthy cannot be negative")
	}
	_, _, err := waveSizes(pace.Waves, 1)
	return err
}

// placeOf sorts a host among the others. It has its turn once the rollout has come through its place.
func placeOf(r *api.Rollout, labels map[string]string) string {
	_, label, _ := strings.Cut(r.Waves, byLabel)
	return labels[strings.TrimSpace(label)] + " " + labels[config.HostLabel]
}
