package reloadable

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/internal/lazy"
	"oodrel/loader/classfile"
	"oodrel/release"
)

// PlatformChange names a platform file that differs between two releases, or returns "".
func PlatformChange(from, to release.Manifest) string {
	for _, change := range release.Diff(from, to) {
		switch file := change.Files()[0]; {
		case file.Shipped():
			return fmt.Sprintf("the configuration changes (%s)", strings.TrimPrefix(file.Path, release.ShippedDir))
		case !file.OwnCode() || (change.To != nil && !change.To.OwnCode()):
			return fmt.Sprintf("the platform layer changes (%s)", file.Path)
		}
	}
	return ""
}

// WhyNoStart says why a JVM of this release must start plainly, or returns "".
func (l Libraries) WhyNoStart(files release.Manifest, open release.Opener) string {
	if len(l.Packages) == 0 {
		return l.Obstacle
	}
	own := slices.DeleteFunc(slices.Clone(files), func(file release.File) bool { return !file.OwnCode() })
	return firstObstacle(own, open, l.whySplit)
}

// WhyNot says why a reload from one release to another might not equal a plain start, or returns "". Both have these libraries.
func (l Libraries) WhyNot(from, to release.Manifest, open release.Opener) string {
	var coming, leaving []release.File
	for _, change := range release.Diff(from, to) {
		if change.From != nil {
			leaving = append(leaving, *change.From)
		}
		if change.To != nil {
			coming = append(coming, *change.To)
		}
	}
	changed := slices.Concat(coming, leaving)
	staying, err := stayingClasses(leaving, coming, open)
	if err != nil {
		return err.Error()
	}
	lookedFor := func(j *jar) string { return l.whyLookedFor(j.without(staying)) }
	outlasts := func(j *jar) string { return l.whyOutlastsContext(j.without(staying)) }
	return cmp.Or(l.Obstacle, whyOtherLaunch(from, to, open), firstObstacle(changed, open, l.whySplit, lookedFor, outlasts),
		l.whyReadOnce(leaving, coming, open), whyOwnCodeClashes(slices.Concat(to, leaving), open))
}

func firstObstacle(files []release.File, open release.Opener, rules ...func(*jar) string) string {
	s := &shelf{open: open}
	defer s.close()
	for _, file := range files {
		jars, err := s.read(file)
		if err != nil {
			return err.Error()
		}
		for _, rule := range rules {
			for _, j := range jars {
				if why := rule(j); why != "" {
					return why
				}
			}
		}
	}
	return ""
}

// whyLookedFor reports an optional dependency of a library. That asks only once whether it is there.
func (l Libraries) whyLookedFor(j *jar) string {
	for _, class := range slices.Sorted(maps.Keys(j.classes)) {
		if l.Missing[class] {
			return fmt.Sprintf("the libraries that all generations share refer to %.200s, in %s", dotted(class), j.name)
		}
	}
	return ""
}

var (
	// Each of these matches CLASS.METHOD.
	setsTheJVM = lazy.Regexp(`^(java/lang/System\.(set\w+|clearProperty|load|loadLibrary)|java/lang/Runtime\.(addShutdownHook|load|loadLibrary|halt)` +
		`|javax?/[\w/]+/(TimeZone|Locale|Authenticator|ProxySelector|CookieHandler|SSLContext|HttpsURLConnection|Thread)\.setDefault\w*` +
		`|java/security/Security\.(add|insert|remove|set)\w+|java/net/URL\.setURLStreamHandlerFactory|java/sql/DriverManager\.(set|register)\w+` +
		`|org/springframework/security/core/context/SecurityContextHolder\.set\w*Strategy\w*|reactor/core/publisher/Hooks\.\w+` +
		`|io/micrometer/core/instrument/Metrics\.\w+)$`)
	worksAlone = lazy.Regexp(`^(java/lang/Thread\.(<init>|startVirtualThread|ofVirtual|ofPlatform)|java/util/Timer\.<init>|java/net/ServerSocket\.<init>` +
		`|java/util/concurrent/(Executors\.new\w*Scheduled\w+|ScheduledThreadPoolExecutor\.<init>)|java/nio/channels/ServerSocketChannel\.open)$`)
	writers      = lazy.Regexp(`^(put|set|remove|load|clear|merge|compute|replace)`)
	suspectClass = lazy.Regexp(`^(javax?/(lang|util|net|security|sql|nio)|org/springframework/security|reactor|io/micrometer)/`)
)

// whyOutlastsContext reports code whose effect the end of its Spring context does not undo.
func (l Libraries) whyOutlastsContext(j *jar) string {
	var found []string
	j.eachClass(func(name string, data []byte) {
		class, err := classfile.ParseByMethod(data)
		if err != nil {
			return // no JVM could load it
		}
		for _, use := range class.Uses {
			if effect := l.effectOf(use, class); effect != "" {
				found = append(found, j.describeUse(name, effect, use))
			}
		}
	})
	slices.Sort(found)
	return cmp.Or(found...)
}

func (l Libraries) effectOf(use classfile.Use, in *classfile.Class) string {
	setsGlobally := use.Kind == classfile.InvokeStatic && (strings.HasPrefix(use.Name, "setDefault") || strings.HasPrefix(use.Name, "setGlobal"))
	if (use.Kind == classfile.PutStatic || setsGlobally) && l.Packages[packageOf(use.Class)] {
		return "changes a library that all generations share"
	}
	if use.Kind < classfile.InvokeVirtual || !suspectClass().MatchString(use.Class) {
		return ""
	}
	// A pool's ThreadFactory makes a thread that only runs the pool's tasks.
	forPool := strings.HasSuffix(use.In.Descriptor, "Ljava/lang/Runnable;)Ljava/lang/Thread;")
	switch called := use.Class + "." + use.Name; {
	case setsTheJVM().MatchString(called), called == "java/lang/System.getProperties" && writesProperties(in, use.In):
		return "changes the whole JVM"
	case worksAlone().MatchString(called) && !forPool:
		return "has a thread or a port of its own"
	}
	return ""
}

func writesProperties(class *classfile.Class, method classfile.Member) bool {
	return slices.ContainsFunc(class.Uses, func(use classfile.Use) bool {
		return use.In == method && use.Class == "java/util/Properties" && writers().MatchString(use.Name)
	})
}

var readOnce = lazy.Regexp(`^(.*/)?(logback[\w.-]*|log4j2?[\w.-]*)\.(xml|properties|ya?ml|json|groovy)$|^(logging|spring|hibernate|quartz|commons-logging)\.properties$`)

// whyReadOnce reports a file that comes, goes or changes, and that a library reads once for a JVM.
func (l Libraries) whyReadOnce(leaving, coming []release.File, open release.Opener) string {
	before, err := l.readOnceIn(leaving, open)
	after, afterErr := l.readOnceIn(coming, open)
	if err = cmp.Or(err, afterErr); err != nil {
		return err.Error()
	}
	for _, name := range slices.Sorted(slices.Values(slices.Concat(slices.Collect(maps.Keys(before)), slices.Collect(maps.Keys(after))))) {
		if before[name] != after[name] {
			return fmt.Sprintf("%.200s changes, which is read once for a JVM", name)
		}
	}
	return ""
}

// readOnceIn returns the content of each such file.
func (l Libraries) readOnceIn(files []release.File, open release.Opener) (map[string]string, error) {
	s := &shelf{open: open}
	defer s.close()
	contents := map[string]string{}
	for _, file := range files {
		if loose := strings.TrimPrefix(file.Path, file.Layer().Dir()+"/"); readOnce().MatchString(loose) {
			contents[loose] += file.SHA256
		}
		jars, err := s.read(file)
		if err != nil {
			return nil, err
		}
		for _, j := range jars {
			for name, member := range j.resources {
				if l.isSharedService(name) || readOnce().MatchString(name) {
					data, _ := j.archive.Read(member, maxClass) // then no library can read it
					contents[name] += "\x00" + string(data)
				}
			}
		}
	}
	return contents, nil
}

// Judge warns of a change that will not be reloaded. The libraries are those of either release.
func Judge(from, to release.Manifest, open release.Opener, libraries func() (Libraries, error)) []fault.Finding {
	why := PlatformChange(from, to)
	if why == "" {
		l, err := libraries()
		if why = cmp.Or(l.WhyNoStart(from, open), l.WhyNot(from, to, open)); err != nil {
			why = err.Error()
		}
	}
	if why == "" {
		return nil
	}
	return []fault.Finding{{
		Code: codes.OtherStrategy, Severity: fault.SeverityWarning, Message: "it will take a new JVM in place of a reload: " + why,
		Hint: "reload.otherwise says how that JVM takes over",
	}}
}
