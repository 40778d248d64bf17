package split

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"oodrel/loader/classfile"
	"oodrel/release"
)

func whyBusiness(group []*unit) string {
	for _, u := range group {
		if slices.ContainsFunc(u.in, func(e *edge) bool { return whyWrong(e) != "" }) {
			return "only the wrong references lead to it"
		}
	}
	needsDomain := slices.ContainsFunc(outside(group, (*unit).uses), func(u *unit) bool { return u.Layer != release.Platform })
	if needsDomain || slices.ContainsFunc(group, func(u *unit) bool { return u.feature || u.From == release.Biz }) {
		return "nothing else uses it"
	}
	return "nothing else uses it; it shows no controller, listener or job, so it may be platform"
}

// wayOut names the classes that hold a feature in the domain, if they are few.
func wayOut(group []*unit) string {
	if len(group) > 1 || !group[0].feature || group[0].From == release.Domain {
		return ""
	}
	var classes []string
	for _, e := range group[0].in {
		for _, used := range e.references {
			classes = append(classes, path.Base(used.Class))
		}
	}
	slices.Sort(classes)
	classes = slices.Compact(classes)
	if len(classes) > fewReferences {
		return "; its controllers, listeners and jobs could move to a business jar"
	}
	return ", through " + list(classes) + " alone; what those do not need could be a business jar"
}

// noteCycle says why units stay together, and where they are easiest to part.
func noteCycle(group []*unit) {
	if len(group) == 1 || group[0].Layer == release.Platform {
		return
	}
	var links []*edge
	for _, u := range group {
		for _, e := range u.out {
			if e.counts() && slices.Contains(group, e.to) {
				links = append(links, e)
			}
		}
	}
	weakest := slices.MinFunc(links, func(x, y *edge) int { return cmp.Compare(len(x.references), len(y.references)) })
	first := weakest.references[0]
	for _, u := range group[1:] {
		u.Reason = "in one cycle, and so one jar, with " + group[0].word
	}
	group[0].Reason += fmt.Sprintf("; in one cycle, and so one jar, with %s; the weakest link is %s to %s (%s, the first from %s to %s)",
		list(words(group[1:])), weakest.from.word, weakest.to.word, english.Plural(len(weakest.references), "reference", ""),
		path.Base(first.from), path.Base(first.Class))
}

// whyWrong returns "" for references that the gate allows.
func whyWrong(e *edge) string {
	from, to := e.from, e.to
	rule := string(from.Layer) + " code may not use the " + string(to.Layer) + " layer"
	switch {
	case to.Layer == release.Platform, to.Layer == release.Domain && from.Layer != release.Platform:
		return ""
	case from.Layer == release.Biz && from.BizJar == to.BizJar:
		return ""
	case from.Layer == release.Biz:
		rule = "one business jar may not use another"
	}
	return rule + ": " + cmp.Or(e.cut, "the main class is platform, so leave this to a scan or an auto-configuration")
}

func (r reference) wrong(e *edge, why string) WrongReference {
	wrong := WrongReference{Class: classfile.JavaName(r.from), How: "uses", Target: classfile.JavaName(r.Class), From: e.from.Name, To: e.to.Name, Why: why}
	switch {
	case r.Supertype:
		wrong.How = "extends or implements"
	case r.In.Name == "":
		wrong.How = "names, in an annotation or a type,"
	default:
		wrong.Member = r.In.Java(r.from)
	}
	return wrong
}

func words(units []*unit) (all []string) {
	for _, u := range units {
		all = append(all, u.word)
	}
	return all
}

func list(names []string) string {
	if len(names) > fewReferences {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:3], ", "), len(names)-3)
	}
	return english.WordSeries(names, "and")
}
