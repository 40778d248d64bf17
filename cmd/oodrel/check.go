package main

import (
	"fmt"
	"path"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon"
	"oodrel/daemon/api"
	"oodrel/internal/digest"
)

func checkCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	pid := flags.Int("pid", 0, "check the JVM with the process id `N` on this host")
	expect := flags.String("expect", "", "a comma `LIST` of jars that must be loaded, each with an optional version constraint")
	all := flags.Bool("all", false, "list the platform's entries too, and all that each jar gave to Spring")
	return &cobra.Command{
		Use:     "check [--pid N]",
		Short:   "Compare what the JVM has loaded with what was declared",
		Long:    "It exits with 3 on drift, or if it could not look. With --pid it checks any JVM, and needs no configuration.",
		Example: examples("oodrel check", "oodrel check --pid 4711 --all", "oodrel check --expect 'tax >=1.1, expenses'"),
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) (err error) {
			var report api.Report
			switch {
			case !flags.Changed("pid"):
				report, err = call(c, api.SelfCheck, api.CheckInput{AppInput: c.appInput(), Expect: *expect})
			case c.host != "" || *pid <= 0:
				err = usageError("check", "--pid takes the id of a process on this host")
			default:
				report, err = daemon.CheckProcess(*pid, *expect)
			}
			if err != nil {
				return err
			}
			return showVerdict(c, report, report.OK, func(p *printer, report api.Report) { printReport(p, report, *all) })
		},
	}
}

func printReport(p *printer, report api.Report, all bool) {
	if len(report.ClassPath) > 0 {
		p.line("pid %d, release %s, launcher %s", report.PID, orDash(report.Release), report.Launcher)
		value := report.LoaderPath.Value
		if entries := strings.Split(value, ","); !all && len(entries) > 8 {
			value = fmt.Sprintf("%s and %d more entries", entries[0], len(entries)-1)
		}
		if report.LoaderPath.Source != "none" {
			p.line("loader.path = %s\n  from %s (%s)", value, report.LoaderPath.Source, orDash(report.LoaderPath.Origin))
		}
		for _, lost := range report.LoaderPath.Overridden {
			p.line("  overrides %q from %s (%s)", lost.Value, lost.Source, lost.Origin)
		}
		printClassPath(p, report, all)
		printSpring(p, report.Spring, all)
	}
	p.findings(report.Findings)
	p.line("self-check: %s", verdict(report.OK))
}

func printClassPath(p *printer, report api.Report, all bool) {
	hidden := 0
	p.line("class path, in order:")
	for _, entry := range report.ClassPath {
		name, state := entry.Path, "not opened yet"
		switch {
		case !all && entry.State == "unchanged" && (entry.Layer == "platform" || entry.Dir):
			hidden++
			continue
		case entry.State != "unchanged":
			state = string(entry.State)
		case entry.Dir:
			state = "directory"
		case entry.Open:
			state = "open"
		}
		if !all {
			name = path.Base(name)
		}
		if entry.Nested != "" {
			name += "!/" + entry.Nested
		}
		p.row("  "+string(entry.Layer), name, orDash(entry.Version), orDash(digest.Short(entry.SHA256)), state)
	}
	if hidden > 0 {
		p.line("  and %d platform entries and directories, which --all lists", hidden)
	}
}

// maxShownNames keeps a jar's beans on one line.
const maxShownNames = 5

func printSpring(p *printer, spring api.Spring, all bool) {
	if len(spring.Jars) > 0 {
		p.line("what the jars gave to Spring Boot %s:", spring.Version)
	}
	for _, jar := range spring.Jars {
		if all || jar.Layer != "platform" {
			printGave(p, jar, all)
		}
	}
	switch {
	case spring.Unlisted == "":
	case len(spring.Jars) > 0:
		p.line("  %s", spring.Unlisted)
	default:
		p.line("what the jars gave to Spring is not known: %s", spring.Unlisted)
	}
}

func printGave(p *printer, jar api.Gave, all bool) {
	layer, name := "  "+string(jar.Layer), path.Base(jar.Path)
	if jar.Nothing() {
		p.row(layer, name, "nothing")
	}
	for _, kind := range jar.Kinds() {
		names := strings.Join(kind.Items, ", ")
		if !all && len(kind.Items) > maxShownNames {
			names = fmt.Sprintf("%s and %d more", strings.Join(kind.Items[:maxShownNames], ", "), len(kind.Items)-maxShownNames)
		}
		if len(kind.Items) > 0 {
			p.row(layer, name, kind.Name, names)
			layer, name = "", ""
		}
	}
}
