package fault

import (
	"fmt"

	"oodrel/internal/codes"
)

// maxAlike keeps an answer readable, and a record small, when a whole tree has the same remark.
const maxAlike = 50

// Abridge keeps every error, and the first findings of each other code. It says how many it left out.
func Abridge(findings []Finding) (kept []Finding) {
	seen := map[string]int{}
	var cut []string
	for _, finding := range findings {
		if finding.Severity == SeverityError {
			kept = append(kept, finding)
			continue
		}
		seen[finding.Code]++
		if seen[finding.Code] <= maxAlike {
			kept = append(kept, finding)
		} else if seen[finding.Code] == maxAlike+1 {
			cut = append(cut, finding.Code)
		}
	}
	for _, code := range cut {
		kept = append(kept, Finding{
			Code: codes.FindingsOmitted, Severity: SeverityInfo, Message: fmt.Sprintf("%d more findings of the code %s are left out", seen[code]-maxAlike, code),
		})
	}
	return kept
}
