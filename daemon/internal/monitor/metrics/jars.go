package metrics

import "oodrel/selfcheck"

// maxJarSeries bounds, for each app, the one metric whose number of series users choose.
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
