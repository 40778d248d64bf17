package main

import (
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon"
	"oodrel/daemon/api"
	"oodrel/daemon/config"
)

func tokenCommand(c *cli, _ *pflag.FlagSet) *cobra.Command {
	return parent(
		&cobra.Command{
			Use:     "token",
			Short:   "Make a token for the API",
			Long:    "To revoke a token, delete its file, or take it out of the configuration if it stands there, and run `oodrel reload`.",
			Example: examples("oodrel token create ci --scopes read,push,operate"),
		},
		c.declare(tokenCreateCommand),
	)
}

func tokenCreateCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	var token config.Token
	scopes := flags.StringSlice("scopes", nil, "what it may do: a `LIST` of read, push, operate, build, approve and fleet")
	flags.StringSliceVar(&token.Apps, "apps", nil, "only the apps in this `LIST`")
	flags.StringSliceVar(&token.Layers, "layers", nil, "only files of the layers in this `LIST`: platform, domain, biz")
	flags.StringSliceVar(&token.Jars, "jars", nil, "only jars that fit a pattern in this `LIST`, such as 'tax*'")
	flags.StringSliceVar(&token.Workspaces, "workspaces", nil, "only builds at or below the directories in this `LIST`")
	return &cobra.Command{
		Use:   "create NAME --scopes SCOPE,...",
		Short: "Make a token, and have a running daemon take it",
		Long: "The token goes into a file of its own beside the configuration, which is left as it is.\n" +
			"The command says where the secret is, and how to revoke the token.",
		Example: examples(
			"oodrel token create ci --scopes read,push,operate",
			"oodrel token create tax --scopes push,operate --apps finance --layers biz --jars 'tax*'",
		),
		Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) (err error) {
			switch {
			case c.remoteHost() != "":
				return usageError("token", "a token is created on the host itself; leave out --host and OODREL_HOST, or give --config")
			case c.app != "": // ignoring it would give the token every app
				return usageError("token", "limit a token with --apps, not --app")
			}
			token.Name = args[0]
			for _, scope := range *scopes {
				token.Scopes = append(token.Scopes, config.Scope(scope))
			}
			for i, dir := range token.Workspaces {
				if dir == "" {
					return usageError("token", "--workspaces has an empty entry")
				}
				token.Workspaces[i], err = filepath.Abs(dir)
				if err != nil {
					return err
				}
			}
			created, err := daemon.CreateToken(c.configFile(), token)
			if err != nil {
				return err
			}
			return show(c, created, printToken)
		},
	}
}

func printToken(p *printer, token api.TokenOutput) {
	p.line("the secret of the token %s is in %s", token.Name, token.SecretFile)
	if token.Reload == nil {
		p.line("no daemon runs; the next one takes it")
	} else {
		printReload(p, "reloaded", *token.Reload)
	}
	p.line("to revoke it: delete %s, run `oodrel reload`, and delete the secret's file", token.DefinitionFile)
}
