package evidence

import (
	"fmt"

	"oodrel/internal/lazy"
)

var (
	// Only Surefire's summary counts, since a class's own line also fails for a test that passes when it is retried.
	failureLine = lazy.Regexp(`(?m)^(?:\[ERROR\] )?(` +
		`Tests run: \d+, Failures: (?:[1-9]\d*, Errors: \d+|0, Errors: [1-9]\d*), Skipped: \d+(?:, Flakes: \d+)?|` +
		`Failed to execute goal \S+:maven-(?:surefire|failsafe)-plugin:.*|` +
		`Execution failed for task '\S*:(?:test|\w+Test)'.*|There were failing tests.*)\r?$`)
	ranLine = lazy.Regexp(`(?m)^(?:(?:\[\w+\] )?Tests run: [1-9]|> Task \S*:test\r?$)`)
)

// FailureIn returns the line with which Maven or Gradle says that tests have failed, or "".
func FailureIn(output string) string {
	match := failureLine().FindStringSubmatch(output)
	if match == nil {
		return ""
	}
	return fmt.Sprintf("%.200s", match[1])
}

// RanIn tells whether Maven or Gradle says that it has run tests.
func RanIn(output string) bool { return ranLine().MatchString(output) }
