package fleet

import (
	"slices"
	"strings"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/release"
)

func selects(selector string, labels map[string]string) bool {
	for term := range strings.SplitSeq(selector, ",") {
		if key, value, _ := strings.Cut(term, "="); labels[key] != value {
			return false
		}
	}
	return true
}

// mayOverlap reports whether one host could meet both selectors.
func mayOverlap(a, b string) bool { return covers(a, a+","+b) }

// cleanSelector writes a selector in the one way that it is compared in.
func cleanSelector(selector string) (string, error) {
	var terms []string
	for term := range strings.SplitSeq(selector, ",") {
		key, value, _ := strings.Cut(term, "=")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		if selector != "" && (release.CheckID(key) != nil || release.CheckID(value) != nil) {
			return "", api.BadRequest("%.80q is not a label with its value", term).WithHint("write it like env=prod,zone=a or %s=web1", config.HostLabel)
		} else if selector != "" {
			terms = append(terms, key+"="+value)
		}
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(terms))), ","), nil
}

// covers reports whether every host that meets the narrow selector meets the wide one.
func covers(wide, narrow string) bool {
	labels := map[string]string{}
	for term := range strings.SplitSeq(narrow, ",") {
		key, value, _ := strings.Cut(term, "=")
		labels[key] = value
	}
	return selects(wide, labels)
}
