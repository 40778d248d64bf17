package fault

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestAbridgeCutsNoErrorAndNoOtherCode(t *testing.T) {
	remarks := slices.Repeat([]Finding{{Code: "downgrade", Severity: SeverityWarning}}, 70)
	failures := slices.Repeat([]Finding{{Code: "missing_class", Severity: SeverityError}}, 60)
	outcome := Finding{Code: "no_fallback", Severity: SeverityWarning}
	kept := Abridge(slices.Concat(remarks, failures, []Finding{outcome}))
	assert.Equal(t, slices.Concat(remarks[:50], failures, []Finding{outcome}), kept[:len(kept)-1])
	assert.Equal(t, "20 more findings of the code downgrade are left out", kept[len(kept)-1].Message)
}
