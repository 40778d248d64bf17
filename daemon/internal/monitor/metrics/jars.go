package metrics

import (
	"slices"

	"oodrel/selfcheck"
)

// maxJarSeries bounds, for each app, the metrics whose number of series users choose.
const maxJarSeries = 200

type jar struct {
	layer         selfcheck.Layer
	name, version string
}

// loadedJars returns the distinct biz and domain jars, and how many more there are. Biz jars come
// first, since they change the most.
func loadedJars(classPath []selfcheck.Entry) (jars []jar, omitted int) {
	seen := map[jar]bool{}
	for _, layer := range []selfcheck.Layer{selfcheck.LayerBiz, selfcheck.LayerDomain} {
		for _, entry := range classPath {
			if entry.Layer != layer || !isLoadedJar(entry) {
				continue
			}
			if j := (jar{layer, label(entry.Artifact), label(entry.Version)}); !seen[j] {
				seen[j] = true
				jars = append(jars, j)
			}
		}
	}
	kept := min(len(jars), maxJarSeries)
	return jars[:kept], len(jars) - kept
}

// isLoadedJar counts a jar that is not open yet, since the JVM opens them as it needs them.
func isLoadedJar(entry selfcheck.Entry) bool {
	return !entry.Dir && entry.Artifact != "" && entry.State != selfcheck.StateAdded && entry.State != selfcheck.StateSkipped
}

type gaveKey struct {
	layer      selfcheck.Layer
	name, kind string
}

// countGave keeps to the jars that are within the bound. What is not known gets no series.
func countGave(spring selfcheck.Spring, jars []jar) map[gaveKey]float64 {
	counts := map[gaveKey]float64{}
	for _, gave := range spring.Jars {
		name := label(gave.Artifact)
		if !slices.ContainsFunc(jars, func(j jar) bool { return j.layer == gave.Layer && j.name == name }) {
			continue
		}
		for _, kind := range gave.Kinds() {
			counts[gaveKey{gave.Layer, name, kind.Name}] += float64(len(kind.Items))
		}
	}
	return counts
}
