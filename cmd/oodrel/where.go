package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon/api"
)

func whereCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	version := flags.String("version", "", "only versions that pass these `COMPARISONS`, and unknown ones")
	all := flags.Bool("all", false, "name every release and every stored place")
	return &cobra.Command{
		Use:   "where (WORD | GROUP:ARTIFACT)",
		Short: "Find a library in every app, release and JVM",
		Long: "It also finds nested jars, and shaded copies that carry their Maven records. A place RUNS in a JVM, is open in one since a reload, " +
			"is in the active release but in no JVM, or is only stored. It exits with 3 if something could not be searched.",
		Example: examples("oodrel where log4j", "oodrel where org.apache.logging.log4j:log4j-core --version '<2.17.1'"),
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			input := api.WhereInput{App: c.app, Name: args[0], Version: *version}
			complete := func(out api.WhereOutput) bool { return out.Complete }
			return queryVerdict(c, api.Where, input, complete, func(p *printer, out api.WhereOutput) { printWhere(p, out, *all) })
		},
	}
}

// maxShownAlike is how many releases of a place, or stored places of a library, are named.
const maxShownAlike = 3

func printWhere(p *printer, out api.WhereOutput, all bool) {
	if len(out.Places) > 0 {
		p.row("APP", "STATE", "LIBRARY", "VERSION", "RELEASES", "PATH")
	}
	running := 0
	for rest := out.Places; len(rest) > 0; {
		alike := leadingAlike(rest)
		rest = rest[len(alike):]
		if alike[0].State == api.UseRuns {
			running += len(alike)
		}
		printPlaces(p, alike, all)
	}
	p.findings(out.Findings)
	summary := fmt.Sprintf("places: %d, running: %d (searched apps: %d, releases: %d, JVMs: %d, files: %d)",
		len(out.Places), running, out.Searched.Apps, out.Searched.Releases, out.Searched.JVMs, out.Searched.Files)
	if !out.Complete {
		summary = "INCOMPLETE; " + summary
	}
	p.line("where: %s", summary)
}

func leadingAlike(places []api.Place) []api.Place {
	first := places[0]
	end := slices.IndexFunc(places, func(p api.Place) bool {
		return p.App != first.App || p.State != first.State || p.Identity != first.Identity
	})
	if end < 0 {
		return places
	}
	return places[:end]
}

// printPlaces makes one row of many stored places, as when each release of a jar has another name and shades the same library.
func printPlaces(p *printer, alike []api.Place, all bool) {
	if all || alike[0].State != api.UseStored || len(alike) <= maxShownAlike {
		for _, place := range alike {
			printPlace(p, place, "", all)
		}
		return
	}
	newest := alike[len(alike)-1]
	newest.Releases = nil
	for _, place := range alike {
		for _, id := range place.Releases {
			if !slices.Contains(newest.Releases, id) {
				newest.Releases = append(newest.Releases, id)
			}
		}
	}
	printPlace(p, newest, fmt.Sprintf(" and %d more, which --all lists", len(alike)-1), false)
}

func printPlace(p *printer, place api.Place, more string, all bool) {
	releases, path := strings.Join(place.Releases, ", "), place.Path
	if count := len(place.Releases); count > maxShownAlike && !all {
		releases = fmt.Sprintf("%s and %d more", place.Releases[count-1], count-1)
	}
	if place.Shaded {
		path += " (shaded)"
	}
	p.row(place.App, stateOf(place), place.String(), orDash(place.Version), orDash(releases), path+more)
}

func stateOf(place api.Place) string {
	var jvms []string
	for _, jvm := range place.JVMs {
		name := strings.TrimSpace(fmt.Sprintf("%s pid %d", jvm.Release, jvm.PID))
		if jvm.Role != "serving" {
			name = jvm.Role + " " + name
		}
		jvms = append(jvms, name)
	}
	switch place.State {
	case api.UseRuns:
		return "RUNS (" + strings.Join(jvms, ", ") + ")"
	case api.UseOpen:
		return "open (" + strings.Join(jvms, ", ") + ")"
	case api.UseActive:
		return "active, in no JVM"
	}
	return string(place.State)
}
