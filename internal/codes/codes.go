// Package codes declares every error and finding code, an error's with its exit code and HTTP status.
// Codes are stable: programs go by them. docs/codes.md is made from this.
package codes

import (
	"net/http"
	"slices"
)

// Result is how an error reaches its caller.
type Result struct{ Exit, Status int }

// A failed activation stays below 500: proxies and `curl --retry` would send it again.
var (
	failed     = Result{1, http.StatusInternalServerError}
	usage      = Result{2, http.StatusBadRequest}
	refused    = Result{3, http.StatusConflict}
	busy       = Result{4, http.StatusLocked}
	rolledBack = Result{5, http.StatusUnprocessableEntity}
	down       = Result{6, http.StatusUnprocessableEntity}
	pending    = Result{7, http.StatusInternalServerError}
)

func (r Result) as(status int) Result { return Result{r.Exit, status} }

var declared = map[string][]Result{}

func declare(code string, results ...Result) string {
	declared[code] = results
	return code
}

// Results lists how an error of that code may end. It is empty for a finding's code, and for an unknown one.
func Results(code string) []Result { return declared[code] }

// Status is the HTTP status of an error. One that another host or a build has made up goes by its exit code alone.
func Status(code string, exit int) int {
	for _, result := range slices.Concat(Results(code), []Result{usage, refused, busy, rolledBack, down}) {
		if result.Exit == exit {
			return result.Status
		}
	}
	return failed.Status
}
