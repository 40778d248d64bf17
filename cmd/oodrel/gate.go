package main

import (
	"os"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon"
	"oodrel/daemon/api"
	"oodrel/daemon/client"
	"oodrel/daemon/client/maven"
	"oodrel/daemon/config"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

func gateCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	request := daemon.GateRequest{Tree: new(client.Files), Base: new(client.Files), Jars: new(client.Files), App: config.DefaultApp()}
	dir := flags.String("dir", "", "the `TREE`: the application jar and lib/, in a directory, .zip or .tar.gz")
	addJars := releaseFlags(flags, &request.Remove)
	base := flags.String("base", "", "judge against this boot jar or `TREE` or its archive")
	junit := flags.String("junit", "", "also write JUnit XML to `FILE`; with -, in place of the usual output")
	flags.StringSliceVar(&request.Allow, "allow", nil, "turn errors with this `CODE` or rule into warnings")
	flags.BoolVar(&request.Reload, "reload", false, "also warn of a change that the strategy reload would not take")
	flags.String("reason", "", "accepted as by prepare; nothing records the `TEXT`")
	settingFlags(flags, &request.App)
	return &cobra.Command{
		Use:   "gate (--boot-jar JAR | --dir TREE) [--biz JAR]... [--domain JAR]... [--platform JAR]... [--base TREE]",
		Short: "Run the pre-flight rules on files, with no daemon or configuration",
		Long: "With jars, it judges what they would break in TREE. Without, it judges TREE against --base, or as a first release.\n" +
			"It exits with 3 if it finds an error.",
		Example: examples(
			"oodrel gate --boot-jar target/shop-1.1.jar --base shop-1.0.jar",
			"oodrel gate --dir production --biz target/tax-1.1.jar --junit gate.xml",
			"oodrel gate --dir build/tree --base production --rule biz_size=error",
		),
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			defer request.Tree.Close()
			defer request.Base.Close()
			defer request.Jars.Close()
			if (*dir == "" && !flags.Changed("boot-jar")) || c.host != "" || (c.json && *junit == "-") {
				return usageError("gate", "gate takes --boot-jar or --dir, no --host, and one format for standard output")
			}
			if !flags.Changed("loader-path") {
				request.App.LoaderPath = config.DefaultLoaderPath(request.App.LibDir)
			}
			layout := func() (api.LayoutOutput, error) {
				return api.LayoutOutput{Jar: request.App.Jar, LibDir: request.App.LibDir}, nil
			}
			request.Tree.Layout, request.Base.Layout, request.Jars.Layout = layout, layout, layout
			request.Base.MavenSettings = flags.Lookup("maven-settings").Value.String()
			var err error
			if *dir != "" {
				err = request.Tree.AddTree(api.RoleTree, *dir)
			}
			if err == nil && *base != "" {
				err = addBase(request.Base, *base)
			}
			if err == nil {
				err = addJars(request.Jars)
			}
			if err != nil {
				return err
			}
			return runGate(c, request, *junit)
		},
	}
}

func addBase(files *client.Files, base string) error {
	if strings.HasSuffix(base, ".jar") || maven.IsCoordinates(base) {
		return files.AddBootJar(base)
	}
	return files.AddTree(api.RoleTree, base)
}

func layoutFlags(flags *pflag.FlagSet, app *config.App) {
	flags.StringVar(&app.Jar, "jar", app.Jar, "the application jar's `PATH`, if it is not the only jar at the top of a tree")
	flags.StringVar(&app.LibDir, "lib-dir", app.LibDir, "the `PATH` of the libraries in a tree")
}

func settingFlags(flags *pflag.FlagSet, app *config.App) {
	flags.StringVar(&app.Gate.JDK, "jdk", "", "the `HOME` of the application's JDK (else JAVA_HOME, else that of java)")
	layoutFlags(flags, app)
	flags.StringVar(&app.MainClass, "main-class", "", "the launcher's `CLASS`, if the JVM is started with -cp")
	flags.StringSliceVar(&app.LoaderPath, "loader-path", app.LoaderPath, "loader.path, as a comma `LIST`")
	flags.StringToStringVar(&app.Gate.Rules, "rule", nil, "set a rule, as `NAME=LEVEL`: error, warn or off")
	flags.StringArrayVar(&app.Gate.ForbiddenTerms, "forbidden-term", nil, "a `WORD` that the platform's own code must not have")
	flags.StringSliceVar(&app.Gate.OwnPackages, "own-package", nil, "a `PACKAGE` of your own code, such as com.acme")
	flags.Func("biz-size", "the `SIZE` past which a business jar is reported (default "+app.Gate.BizSize.String()+")", func(text string) error {
		bytes, err := humanize.ParseBytes(text)
		app.Gate.BizSize = config.Size(bytes)
		return err
	})
}

func runGate(c *cli, request daemon.GateRequest, junit string) error {
	result, err := daemon.Gate(request)
	if err != nil {
		return err
	}
	print := printGate
	if junit == "-" {
		print = func(p *printer, result api.GateOutput) { p.out.Write(junitOf(result)) }
	} else if junit != "" {
		if err := os.WriteFile(junit, junitOf(result), 0o666); err != nil {
			return fault.New(codes.BadFile, "--junit: %w", err).WithHint("name a file in a directory that exists")
		}
	}
	return showVerdict(c, result, result.OK, print)
}

func printGate(p *printer, result api.GateOutput) {
	p.findings(result.Findings)
	p.line("gate: %s (files: %d, errors: %d)", verdict(result.OK), result.Files, len(fault.Errors(result.Findings)))
}
