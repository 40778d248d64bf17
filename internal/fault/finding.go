package fault

// Severity says how much a finding matters. Only SeverityError makes a check fail.
type Severity string

// The severities, from worst to mildest.
const (
	SeverityError   Severity = "error"
	SeverityWarning Severity = "warning"
	SeverityInfo    Severity = "info"
)

// Finding is one thing that a check saw. Codes are stable; messages and hints are not.
type Finding struct {
	Code     string   `json:"code"`
	Severity Severity `json:"severity"`
	Path     string   `json:"path"`
	Message  string   `json:"message"`
	Hint     string   `json:"hint"`
	// These are the gate's.
	Rule   string `json:"rule,omitempty"`
	Class  string `json:"class,omitempty"`
	Member string `json:"member,omitempty"`
}

// Errors returns the findings that make a check fail.
func Errors(findings []Finding) []Finding {
	var failing []Finding
	for _, finding := range findings {
		if finding.Severity == SeverityError {
			failing = append(failing, finding)
		}
	}
	return failing
}

// FindingOf reports a failure as one finding among others.
func FindingOf(err error, path string) Finding {
	cause := From(err)
	return Finding{Code: cause.Code, Severity: SeverityError, Path: path, Message: cause.Message, Hint: cause.Hint}
}

// Refusal makes the first finding the reason to refuse, and attaches the others. Without findings it is nil.
func Refusal(findings []Finding) error {
	if len(findings) == 0 {
		return nil
	}
	return New(findings[0].Code, "%s", findings[0].Message).WithExit(Refused).WithHint("%s", findings[0].Hint).WithFindings(findings[1:]...)
}
