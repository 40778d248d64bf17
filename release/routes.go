package release

import (
	"fmt"
	"slices"
)

// RouteChanges are the routes that came and went with an activation, such as "GET /biz/tax".
type RouteChanges struct {
	Came    []string `json:"came" jsonschema:"the first 100"`
	Went    []string `json:"went" jsonschema:"the first 100"`
	Omitted int      `json:"omitted,omitempty" jsonschema:"how many more came or went"`
}

// DiffRoutes takes two sorted lists. It keeps the journal's record small.
func DiffRoutes(before, after []string) *RouteChanges {
	changes := &RouteChanges{}
	changes.Came = changes.onlyIn(after, before)
	changes.Went = changes.onlyIn(before, after)
	return changes
}

func (c *RouteChanges) onlyIn(routes, others []string) []string {
	listed := []string{}
	for _, route := range routes {
		switch _, shared := slices.BinarySearch(others, route); {
		case shared:
		case len(listed) == maxListedChanges:
			c.Omitted++
		default:
			listed = append(listed, fmt.Sprintf("%.300s", route))
		}
	}
	return listed
}
