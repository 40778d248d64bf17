package gate

import (
	"slices"
	"strings"

	"oodrel/loader/classfile"
	"oodrel/release"
	"oodrel/release/wiring"
)

// Scanned returns the package in which Spring would find a new module's components, or "", and the Java release of the start class.
// Of several packages, it takes the one with the most business classes, and then with the most of the domain.
func (g *Gate) Scanned(in Input) (name string, java int) {
	r := g.begin(in)
	defer r.system.files.close()
	app, owners := r.application(r.target)
	best := []int{-1}
	for _, prefix := range wiring.Scanned(app) {
		classes := map[release.Layer]int{}
		for class, j := range owners {
			if strings.HasPrefix(class, prefix) {
				classes[j.layer]++
			}
		}
		if count := []int{classes[release.Biz], classes[release.Domain], classes[release.Platform]}; slices.Compare(count, best) > 0 {
			name, best = classfile.JavaName(strings.TrimSuffix(prefix, "/")), count
		}
	}
	if start, _ := r.target.find(app.StartClass); start != nil && start.err == nil {
		java = start.Java
	}
	return name, java
}
