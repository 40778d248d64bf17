package wiring

import (
	"fmt"
	"strings"

	"oodrel/internal/codes"
	"oodrel/loader/classfile"
)

// checkAdvice finds two handlers of one exception in a @ControllerAdvice, which Spring reads at the start.
func (m *model) checkAdvice() {
	for _, b := range m.judged() {
		if b.member != nil || !b.annotations.Has(bind+"ControllerAdvice") || !m.dispatches() {
			continue
		}
		first := map[string]place{}
		for _, at := range m.membersOf(b.class) {
			annotation, _ := at.member.Annotations.Find(bind + "ExceptionHandler")
			for _, exception := range handledBy(at, annotation) {
				key := fmt.Sprint(exception, annotation.Of("produces"))
				if other, taken := first[key]; taken && other != at {
					m.fail(codes.DuplicateRoute, b.place, b.class.Name+key, "", "handles %s in both %s and %s", classfile.JavaName(exception), other, at).
						Hint = "keep one @ExceptionHandler for it; to change an inherited one, override the method that handles it"
				}
				first[key] = at
			}
		}
	}
}

// handledBy goes by the parameters if the annotation names no exception.
func handledBy(at place, annotation classfile.Applied) []string {
	named := annotation.Of("value", "exception")
	if named != nil || annotation.Type == "" {
		return named
	}
	for _, parameter := range at.member.Parameters {
		if strings.HasSuffix(parameter.Type(), "Exception") {
			named = append(named, parameter.Type())
		}
	}
	return named
}
