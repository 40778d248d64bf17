package main

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

func deployCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	return &cobra.Command{
		Use:   "deploy [ID] (--boot-jar JAR | --dir TREE | [--biz JAR]... [--domain JAR]... [--platform JAR]... [--remove NAME]...)",
		Short: "Prepare a release and activate it",
		Long: "It waits its turn and then builds on whatever is active, so several teams' deploys all end up live.\n" +
			"Without an ID, the release is named after the time. If it fails, the earlier release serves again.",
		Example: examples(
			"oodrel deploy --boot-jar target/shop-1.1.jar",
			"oodrel deploy v1 --dir build/tree",
			"oodrel deploy --biz tax-1.1.jar",
			"oodrel deploy $CI_COMMIT_SHA --biz tax.jar --host http://app1:7878 --token-file ci.token",
		),
		Args: cobra.MaximumNArgs(1),
		RunE: runPrepare(c, flags, true),
	}
}
