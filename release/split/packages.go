package split

import (
	"path"
	"slices"
	"strings"

	"oodrel/loader/classfile"
)

var (
	// containers only hold features.
	containers = strings.Fields("module modules feature features biz business project plugins internal")
	// entrances and technical name a technical layer, as a package or the last word of a module.
	entrances = strings.Fields("controller controllers web rest api resource resources endpoint endpoints")
	technical = append(strings.Fields("service services impl manager facade mapper mappers dao repository repositories repo persistence "+
		"domain model models entity entities pojo bean beans dto vo"), entrances...)
	settings = strings.Fields("config configs configuration configurations conf")
)

// features maps each package of the application's own jar to the name of its feature, with slashes.
// That is the package just below the main class's or a container, or else the package itself.
func features(packages []string, mainClass string) map[string]string {
	roots := []string{classfile.PackageOf(mainClass)}
	byTop := map[string][]string{}
	for _, name := range packages {
		top, _, _ := strings.Cut(name, "/")
		byTop[top] = append(byTop[top], name)
	}
	for _, names := range byTop {
		roots = append(roots, commonPackage(names))
	}
	feature := map[string]string{}
	for _, name := range packages {
		feature[name] = featureOf(name, roots)
	}
	crossLayers(feature)
	return feature
}

func isWithin(name, outer string) bool { return outer == "" || strings.HasPrefix(name+"/", outer+"/") }

func commonPackage(names []string) string {
	common := names[0]
	for _, name := range names {
		for !isWithin(name, common) {
			common = classfile.PackageOf(common)
		}
	}
	return common
}

func featureOf(name string, roots []string) (feature string) {
	for part := range strings.SplitSeq(name, "/") {
		feature = path.Join(feature, part)
		if !slices.Contains(containers, part) && !slices.ContainsFunc(roots, func(root string) bool { return isWithin(root, feature) }) {
			break
		}
	}
	return feature
}

// crossLayers makes the feature acme/*/tax of acme/controller/tax and acme/service/impl/tax.
func crossLayers(feature map[string]string) {
	across, layers := map[string]string{}, map[string][]string{}
	for name, layer := range feature {
		below := strings.Split(strings.TrimPrefix(name, layer), "/")[1:]
		i := slices.IndexFunc(below, func(part string) bool { return !slices.Contains(technical, part) })
		if i >= 0 && slices.Contains(technical, path.Base(layer)) {
			across[name] = path.Join(classfile.PackageOf(layer), "*", below[i])
			layers[across[name]] = append(layers[across[name]], path.Base(layer))
		}
	}
	isEntrance := func(layer string) bool { return slices.Contains(entrances, layer) }
	for name, wide := range across {
		if slices.ContainsFunc(layers[wide], isEntrance) && slices.ContainsFunc(layers[wide], func(layer string) bool { return !isEntrance(layer) }) {
			feature[name] = wide
		}
	}
}
