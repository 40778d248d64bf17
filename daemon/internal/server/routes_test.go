package server

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/releases"
)

func TestEveryOperationOfTheTableHasOneRoute(t *testing.T) {
	s := &server{Options: Options{Services: Services{Releases: &releases.Service{}}}}
	var declared, routed []string
	for _, spec := range api.Table() {
		declared = append(declared, spec.Name)
	}
	for _, r := range s.routes(nil) {
		routed = append(routed, r.spec.Name)
	}
	assert.ElementsMatch(t, declared, routed)
}
