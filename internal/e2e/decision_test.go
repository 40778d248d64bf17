package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"oodrel/internal/rig"
)

func TestDecisionWithAKeyIsAuditedOnce(t *testing.T) {
	t.Parallel()
	h := rig.NewRunning(t)
	deploy := startBake(h, "2")
	h.OK("rollback", "--idempotency-key", "undo", "--dry-run")
	for range 3 {
		h.OK("rollback", "--idempotency-key", "undo")
	}
	deploy.Wait()
	assert.Len(t, auditEntries(h, "--action", "rollback"), 1)
}
