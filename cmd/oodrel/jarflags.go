package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"oodrel/daemon/api"
	"oodrel/daemon/client"
	"oodrel/daemon/client/maven"
)

// jarRoles each have a flag of their name.
var jarRoles = []api.Role{api.RoleBiz, api.RoleDomain, api.RolePlatform}

// jarFlags declares the flags that add and remove jars, and returns what opens their files.
func jarFlags(flags *pflag.FlagSet, remove *[]string) func(*client.Files) error {
	jars := map[api.Role]*[]string{}
	for _, role := range jarRoles {
		jars[role] = flags.StringArray(string(role), nil, "a `JAR` for the "+string(role)+" layer: files, as in target/*.jar, or group:artifact:version[:classifier]")
	}
	flags.StringArrayVar(remove, "remove", nil, "take out the jar with this `NAME`: a file name, an artifact or group:artifact")
	settings := flags.String("maven-settings", "", "resolve coordinates with this `FILE` in place of ~/.m2/settings.xml")
	return func(files *client.Files) error {
		files.MavenSettings = *settings
		for _, role := range jarRoles {
			for _, path := range *jars[role] {
				if err := files.AddJar(role, path); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

// releaseFlags are jarFlags with those that a rollout does not take.
func releaseFlags(flags *pflag.FlagSet, remove *[]string) func(*client.Files) error {
	addJars := jarFlags(flags, remove)
	platform := flags.String("platform-dir", "", "replace the whole platform by the application jar and lib/ in a `TREE` or its archive, and keep the teams' jars")
	bootJar := flags.String("boot-jar", "", "an executable `JAR` as Maven or Gradle has built it, or its group:artifact:version[:classifier]")
	shipped := flags.StringArray("file", nil, "one of the app's shipped_files: a `FILE` with its name, or PATH=FILE")
	options := flags.String("java-options", "", "a `FILE` with one option of the JVM on each line")
	return func(files *client.Files) error {
		err := addJars(files)
		if err == nil && *platform != "" {
			err = files.AddTree(api.RolePlatformTree, *platform)
		}
		if err == nil && *bootJar != "" {
			err = files.AddBootJar(*bootJar)
		}
		if err == nil && *options != "" {
			err = files.AddJavaOptions(*options)
		}
		for _, file := range *shipped {
			err = cmp.Or(err, files.AddShipped(file))
		}
		return err
	}
}

// repeatJarFlags gives each jar its flag, since a shell turns `--biz target/*.jar` into one flag and several words.
func repeatJarFlags(args []string) []string {
	repeated := []string{} // to cobra, nil means os.Args
	var jarFlag string
	for i, arg := range args {
		name, _, _ := strings.Cut(arg, "=")
		switch {
		case arg == "--":
			return append(repeated, args[i:]...)
		case strings.HasPrefix(name, "--") && slices.Contains(jarRoles, api.Role(name[2:])):
			jarFlag = name
		case jarFlag == "" || args[i-1] == jarFlag:
		case (strings.HasSuffix(arg, ".jar") || maven.IsCoordinates(arg)) && !strings.HasPrefix(arg, "-"):
			repeated = append(repeated, jarFlag)
		default:
			jarFlag = ""
		}
		repeated = append(repeated, arg)
	}
	return repeated
}
