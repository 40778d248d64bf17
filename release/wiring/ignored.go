package wiring

import (
	"slices"
	"strings"

	"oodrel/internal/codes"
	"oodrel/internal/lazy"
	"oodrel/loader/classfile"
)

var (
	// Spring 6 still reads the first kind under javax. It reads the second only under jakarta.
	lifecycle  = lazy.Regexp(`^(javax|jakarta)/(annotation/(PostConstruct|PreDestroy|Resource)|inject/(Inject|Named))$`)
	enterprise = lazy.Regexp(`^(javax|jakarta)/(persistence|validation|transaction|servlet|websocket)/`)
)

// twin returns the same annotation in the other of javax and jakarta.
func twin(annotation string) string {
	if rest, isOld := strings.CutPrefix(annotation, "javax/"); isOld {
		return "jakarta/" + rest
	}
	return "javax/" + strings.TrimPrefix(annotation, "jakarta/")
}

// whyIgnored says why an annotation of javax or jakarta does nothing in this application, or returns "".
func (m *model) whyIgnored(annotation string) string {
	if !strings.HasPrefix(annotation, "ja") || (!lifecycle().MatchString(annotation) && !enterprise().MatchString(annotation)) {
		return ""
	}
	readsJakarta, readsJavax := m.HasClass(spring+"aot/AotDetector"), !m.HasClass(spring+"core/retry/RetryTemplate")
	isOld := strings.HasPrefix(annotation, "javax/")
	switch {
	case isOld != readsJakarta:
		return ""
	case !m.HasClass(annotation):
		return "the release does not have it, and this Spring reads " + classfile.JavaName(twin(annotation))
	case !m.HasClass(twin(annotation)) || (isOld && readsJavax && lifecycle().MatchString(annotation)):
		return ""
	}
	return "this Spring reads " + classfile.JavaName(twin(annotation))
}

// checkAnnotations finds those that Spring passes over in silence.
func (m *model) checkAnnotations() {
	for _, class := range m.Classes {
		m.checkIgnored(place{class: class}, class.Annotations)
		for i, member := range class.Members {
			at := place{class, &class.Members[i]}
			m.checkIgnored(at, member.Annotations)
			for _, parameter := range member.Parameters {
				m.checkIgnored(at, parameter.Annotations)
			}
			marker, marked := member.Annotations.Find(autowired, value)
			if marked && member.Any(classfile.Static) && !member.Annotations.Has(beanMethod) {
				m.fail(codes.IgnoredAnnotation, at, member.Name, whyFilled(class), "is static, so Spring ignores its @%s", simpleName(marker.Type)).Hint = "put it on a setter that is not static"
			}
		}
	}
}

func (m *model) checkIgnored(at place, annotations classfile.Annotations) {
	for _, annotation := range annotations {
		why := m.whyIgnored(annotation.Type)
		if why != "" && !slices.ContainsFunc(annotations, func(other classfile.Applied) bool { return other.Type == twin(annotation.Type) }) {
			m.fail(codes.IgnoredAnnotation, at, annotation.Type, "", "has @%s, which does nothing: %s", classfile.JavaName(annotation.Type), why)
		}
	}
}

// whyFilled says why a static member may get its value all the same, or returns "".
func whyFilled(class *Class) string {
	for _, member := range class.Members {
		if member.IsMethod() && !member.Any(classfile.Static) && member.Annotations.Has(autowired, value) {
			return place{class, &member}.String() + " may set it"
		}
	}
	return ""
}
