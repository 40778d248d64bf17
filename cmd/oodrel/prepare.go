package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon/api"
	"oodrel/daemon/client"
	"oodrel/daemon/config"
)

func prepareCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	return &cobra.Command{
		Use:   "prepare ID (--boot-jar JAR | --dir TREE | [--from ID] [--biz JAR]... [--domain JAR]... [--platform JAR]... [--remove NAME]...)",
		Short: "Store a release without putting it into service",
		Long: "A jar replaces the one with the same group and artifact, whatever its version.\n" +
			"The gate reads the bytecode first, and refuses what would not link or breaks the layers.",
		Example: examples(
			"oodrel prepare v1 --boot-jar target/shop-1.0.jar --file config/application-prod.yml",
			"oodrel prepare v1 --dir build/tree",
			"oodrel prepare v2 --biz tax-1.1.jar --meta ticket=FIN-12",
			"oodrel prepare v3 --from v2 --remove expenses",
			"oodrel prepare v4 --platform-dir build/platform",
		),
		Args: cobra.ExactArgs(1),
		RunE: runPrepare(c, flags, false),
	}
}

const treeUsage = "a whole `TREE`: the application jar and lib/, in a directory, .zip or .tar.gz"

func runPrepare(c *cli, flags *pflag.FlagSet, activate bool) runFunc {
	input := api.PrepareInput{Activate: activate}
	addJars := releaseFlags(flags, &input.Remove)
	flags.StringVar(&input.From, "from", "", "build on the release with this `ID` instead of the active one")
	dir := flags.String("dir", "", treeUsage)
	flags.BoolVar(&input.Irreversible, "irreversible", false, "never go back across this release unasked, say after a database migration")
	overrideFlags(flags, &input.Override)
	if activate {
		trialFlags(flags, &input.Trial)
	}
	f := c.changeFlags(flags, "10m")
	return func(_ *cobra.Command, args []string) error {
		input.Release = optional(args, 0)
		files := client.Files{Layout: c.layout}
		defer files.Close()
		if *dir != "" {
			if err := files.AddTree(api.RoleTree, *dir); err != nil {
				return err
			}
		}
		if err := addJars(&files); err != nil {
			return err
		}
		return f.run(func(connection *client.Client, change api.Change, key string) (api.Operation, error) {
			input.Change = change
			return connection.Prepare(input, &files, key, c.uploadBar)
		})
	}
}

// layout does not connect to this host, after which the process may be a user who cannot read the tree.
func (c *cli) layout() (api.LayoutOutput, error) {
	if c.remoteHost() != "" {
		connection, err := c.remote(c.remoteHost(), c.tokenFile, "OODREL_TOKEN")
		if err != nil {
			return api.LayoutOutput{}, err
		}
		defer connection.Close()
		return client.Call(connection, api.Layout, c.appInput(), "")
	}
	cfg, err := config.Load(c.configFile())
	if err != nil {
		return api.LayoutOutput{}, err
	}
	app := config.DefaultApp() // the request itself is refused if it names no app
	for name, configured := range cfg.Apps {
		if name == c.appInput().App || len(cfg.Apps) == 1 {
			app = *configured
		}
	}
	return api.LayoutOutput{Jar: app.Jar, LibDir: app.LibDir}, nil
}
