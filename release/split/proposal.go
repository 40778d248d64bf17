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

func (a *application) proposal() Proposal {
	p := Proposal{MainClass: a.main.Name, OwnPackages: []string{}, Layered: a.layered, Libraries: len(a.libraries), Wrong: []WrongReference{}}
	for _, prefix := range a.ownPackages {
		p.OwnPackages = append(p.OwnPackages, classfile.JavaName(strings.TrimSuffix(prefix, "/")))
	}
	for _, u := range a.units {
		if u.Classes > 0 || u != a.main {
			p.Parts = append(p.Parts, u.Part)
		}
		p.Wrong = append(p.Wrong, u.wrongReferences()...)
	}
	for _, j := range a.libraries {
		if j.Layer != release.Platform {
			p.Parts = append(p.Parts, Part{
				Name: path.Base(j.Path), Kind: Library, Path: j.Path, Classes: len(j.Classes), From: j.Layer, Layer: release.Platform, Reason: "a library",
			})
		}
	}
	slices.SortStableFunc(p.Parts, func(x, y Part) int {
		return cmp.Or(cmp.Compare(slices.Index(release.Layers(), x.Layer), slices.Index(release.Layers(), y.Layer)), cmp.Compare(x.BizJar, y.BizJar))
	})
	p.WrongOmitted = max(0, len(p.Wrong)-maxWrong)
	p.Wrong = p.Wrong[:len(p.Wrong)-p.WrongOmitted]
	p.Useful, p.Summary = a.verdict(p)
	return p
}

func (u *unit) wrongReferences() (all []WrongReference) {
	for _, e := range u.out {
		why := whyWrong(e)
		if why == "" {
			continue
		}
		for _, used := range e.references {
			all = append(all, used.wrong(e, why))
		}
	}
	return all
}

func (a *application) verdict(p Proposal) (useful bool, summary string) {
	var layers []*unit
	var inBusiness, inLayers int
	jars, featureJars := map[string]bool{}, map[string]bool{}
	for _, u := range a.units {
		if u.isTechnical() {
			layers = append(layers, u)
			inLayers += u.Classes
		}
		if u.Layer == release.Biz {
			jars[u.BizJar] = true
			inBusiness += u.Classes
		}
		if u.Layer == release.Biz && u.feature && !u.isTechnical() {
			featureJars[u.BizJar] = true
		}
	}
	total := countClasses(a.units)
	isBusiness := func(u *unit) bool { return u.Layer == release.Biz }
	share := fmt.Sprintf("%s, with %d of your %d classes", english.Plural(len(jars), "business jar", ""), inBusiness, total)
	switch {
	case len(jars) == 0:
		return false, "no useful split: nothing would be a business jar"
	case a.layered:
		return true, moves(p.Parts) + "; " + share
	case len(featureJars) < 2 && len(layers) > 1 && 2*inLayers > total, len(jars) == 1 && len(featureJars) == 0 && slices.ContainsFunc(layers, isBusiness):
		return false, "no useful split: the code is divided by technical layer (" + list(words(layers)) + "), so no feature could ship alone"
	case len(jars) == 1 && 2*inBusiness > total:
		return false, "no useful split: there would be just " + share
	}
	return true, share
}

func moves(parts []Part) string {
	moving := slices.DeleteFunc(slices.Clone(parts), func(part Part) bool { return part.From == part.Layer })
	if len(moving) == 0 {
		return "nothing would move"
	}
	return english.Plural(len(moving), "part", "") + " would move"
}
