package reloadable

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"oodrel/internal/lazy"
	"oodrel/loader/classfile"
	"oodrel/release"
)

const (
	disposable  = "org/springframework/beans/factory/DisposableBean"
	closedEvent = "org/springframework/context/event/ContextClosedEvent"
)

var (
	// Only a class with one of these words is parsed, since all of the team's are read at each reload.
	telltales = []string{"PreDestroy", disposable, closedEvent, "Lifecycle", "Closeable", "delayedExecutor"}
	// Each of these calls, as CLASS.METHOD, stays within the generation, or only gives back what that holds.
	staysInside = lazy.Regexp(`^(java/(lang|util|time|text|math)/|kotlin/|java/io/PrintStream\.|org/slf4j/|org/apache/(commons/logging|logging|log4j)/)` +
		`|\.(close|shutdown|stop|cancel|dispose|destroy|disconnect|awaitTermination|get[A-Z]|is[A-Z])\w*$`)
)

// whyOwnCodeClashes reports code that goes wrong at each reload, whether its jar changes or not.
func whyOwnCodeClashes(files []release.File, open release.Opener) string {
	own := slices.DeleteFunc(files, func(file release.File) bool { return !file.OwnCode() && file.Path != release.AppJar })
	return firstObstacle(own, open, whyGenerationsClash)
}

func whyGenerationsClash(j *jar) string {
	if j.isNested {
		return "" // a library
	}
	var found []string
	j.eachClass(func(name string, data []byte) {
		if !slices.ContainsFunc(telltales, func(word string) bool { return bytes.Contains(data, []byte(word)) }) {
			return
		}
		class, err := classfile.ParseByMethod(data)
		annotated, annotatedErr := classfile.ParseAnnotated(data)
		if err != nil || annotatedErr != nil {
			return // no JVM could load it
		}
		if use, clash := clashIn(class, annotated); clash != "" {
			found = append(found, j.describeUse(name, clash, use))
		}
	})
	slices.Sort(found)
	return cmp.Or(found...)
}

func clashIn(class *classfile.Class, annotated *classfile.Annotated) (classfile.Use, string) {
	atEnd := calledFrom(class, destroyMethods(class, annotated))
	for _, use := range class.Uses {
		switch called := use.Class + "." + use.Name; {
		case called == "java/util/concurrent/CompletableFuture.delayedExecutor":
			return use, "delays a task, which would outlast its generation"
		case use.Kind < classfile.InvokeVirtual || use.Kind == classfile.Construct || use.Class == class.Name:
		case atEnd[use.In.Name] && !staysInside().MatchString(called):
			return use, "does work at its end that would come after the new code's start"
		}
	}
	return classfile.Use{}, ""
}

// destroyMethods names those that Spring calls when the context closes.
func destroyMethods(class *classfile.Class, annotated *classfile.Annotated) (names []string) {
	isComponent := slices.ContainsFunc(class.Annotations, func(a classfile.Applied) bool { return strings.HasPrefix(a.Type, "org/springframework/") })
	for _, implemented := range class.Interfaces {
		switch implemented {
		case disposable:
			names = append(names, "destroy")
		case "org/springframework/context/SmartLifecycle", "org/springframework/context/Lifecycle":
			names = append(names, "stop")
		case "java/lang/AutoCloseable", "java/io/Closeable":
			if isComponent {
				names = append(names, "close")
			}
		}
	}
	for _, member := range annotated.Members {
		listener, _ := member.Annotations.Find("org/springframework/context/event/EventListener")
		hearsClose := slices.Contains(listener.Of("value", "classes"), closedEvent)
		if hearsClose || member.Annotations.Has("jakarta/annotation/PreDestroy", "javax/annotation/PreDestroy") {
			names = append(names, member.Name)
		}
	}
	for _, method := range class.Methods {
		if strings.HasPrefix(method.Descriptor, "(L"+closedEvent+";)") {
			names = append(names, method.Name)
		}
	}
	return names
}

// calledFrom adds the methods and lambdas of the class that these lead to.
func calledFrom(class *classfile.Class, methods []string) map[string]bool {
	reached := map[string]bool{}
	for i := 0; i < len(methods); i++ {
		if reached[methods[i]] {
			continue
		}
		reached[methods[i]] = true
		for _, use := range class.Uses {
			if use.In.Name == methods[i] && use.Class == class.Name && use.Kind >= classfile.InvokeVirtual {
				methods = append(methods, use.Name)
			}
		}
	}
	return reached
}
