package main

import (
	"strings"

	"github.com/spf13/pflag"

	"oodrel/daemon/api"
	"oodrel/daemon/client"
)

var prepareVerb = verb{
	name: "prepare", arguments: "ID (--dir TREE | [--from ID] [--biz JAR]... [--domain JAR]... [--platform JAR]... [--remove NAME]...)",
	summary: "Store a release without putting it into service",
	details: "A jar replaces the one with the same group and artifact, whatever its version.\nThe gate reads the bytecode first, and refuses what would not link or breaks the layers.",
	examples: []string{
		"oodrel prepare v1 --dir build/tree",
		"oodrel prepare v2 --biz tax-1.1.jar --meta ticket=FIN-12",
		"oodrel prepare v3 --from v2 --remove expenses",
		"oodrel prepare v4 --platform-dir build/platform",
	},
	minArgs: 1, maxArgs: 1,
	declare: func(c *cli, flags *pflag.FlagSet) func([]string) error { return declarePrepare(c, flags, false) },
}

// takesJars marks a flag that all the jars after it belong to.
const takesJars = "jars"

// repeatJarFlags gives each jar its flag, since a shell turns `--biz target/*.jar` into one flag and several words.
func repeatJarFlags(flags *pflag.FlagSet, args []string) (repeated []string) {
	var last string
	for _, arg := range args {
		name, _, _ := strings.Cut(arg, "=")
		switch {
		case isJarFlag(flags, name):
			last = name
		case last == "" || repeated[len(repeated)-1] == last:
		case strings.HasSuffix(arg, ".jar") && !strings.HasPrefix(arg, "-"):
			repeated = append(repeated, last)
		default:
			last = ""
		}
		repeated = append(repeated, arg)
	}
	return repeated
}

func isJarFlag(flags *pflag.FlagSet, word string) bool {
	name, long := strings.CutPrefix(word, "--")
	flag := flags.Lookup(name)
	if !long || flag == nil {
		return false
	}
	_, marked := flag.Annotations[takesJars]
	return marked
}

// jarFlags declares the flags that change a release, and returns what opens their files.
func jarFlags(flags *pflag.FlagSet, remove *[]string) func(*client.Files) error {
	roles := []api.Role{api.RoleBiz, api.RoleDomain, api.RolePlatform}
	jars := map[api.Role]*[]string{}
	for _, role := range roles {
		jars[role] = flags.StringArray(string(role), nil, "a `JAR` for the "+string(role)+" layer, or several, as in target/*.jar")
		flags.Lookup(string(role)).Annotations = map[string][]string{takesJars: nil}
	}
	platform := flags.String("platform-dir", "", "replace the whole platform by the application jar and lib/ in `DIR`, and keep the teams' jars")
	flags.StringArrayVar(remove, "remove", nil, "take out the jar with this `NAME`: a file name, an artifact or group:artifact")
	return func(files *client.Files) error {
		for _, role := range roles {
			for _, path := range *jars[role] {
				if err := files.AddJar(role, path); err != nil {
					return err
				}
			}
		}
		if *platform == "" {
			return nil
		}
		return files.AddTree(api.RolePlatformTree, *platform)
	}
}

func declarePrepare(c *cli, flags *pflag.FlagSet, activate bool) func([]string) error {
	input := api.PrepareInput{Activate: activate}
	addJars := jarFlags(flags, &input.Remove)
	flags.StringVar(&input.From, "from", "", "build on the release with this `ID` instead of the active one")
	dir := flags.String("dir", "", "a whole `TREE`: the application jar and lib/")
	flags.BoolVar(&input.Irreversible, "irreversible", false, "never go back across this release unasked, say after a database migration")
	overrideFlags(flags, &input.Override)
	if activate {
		trialFlags(flags, &input.Trial)
	}
	f := c.changeFlags(flags, "10m")
	return func(args []string) error {
		input.Release = optional(args, 0)
		var files client.Files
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
