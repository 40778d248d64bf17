package main

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

func skillCommand(c *cli, _ *pflag.FlagSet) *cobra.Command {
	return parent(
		&cobra.Command{
			Use:     "skill",
			Short:   "List, install and run what the sandbox can do to a workspace",
			Example: examples("oodrel skill install examples/skills/npm", "oodrel skill run codegen:test . tests=SalesTaxTest"),
		},
		&cobra.Command{
			Use:   "list",
			Short: "List the skills",
			Args:  cobra.NoArgs,
			RunE:  func(*cobra.Command, []string) error { return query(c, api.SkillList, struct{}{}, printSkills) },
		},
		&cobra.Command{
			Use:   "show ID",
			Short: "Show what a skill runs, needs and takes",
			Args:  cobra.ExactArgs(1),
			RunE: func(_ *cobra.Command, args []string) error {
				return query(c, api.SkillShow, api.SkillInput{Skill: args[0]}, printSkill)
			},
		},
		&cobra.Command{
			Use:               "install DIR",
			Short:             "Install the skill in a directory",
			Args:              cobra.ExactArgs(1),
			ValidArgsFunction: completeDirectories,
			RunE:              c.installSkill,
		},
		&cobra.Command{
			Use:   "uninstall ID",
			Short: "Remove an installed skill",
			Args:  cobra.ExactArgs(1),
			RunE: func(_ *cobra.Command, args []string) error {
				return query(c, api.SkillUninstall, api.SkillInput{Skill: args[0]}, func(p *printer, skill api.Skill) {
					p.line("%s is uninstalled", skill.Metadata.ID)
				})
			},
		},
		c.declare(skillRunCommand),
	)
}

func skillRunCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	f := c.jobFlags(flags)
	return &cobra.Command{
		Use:   "run ID WS [NAME=VALUE...]",
		Short: "Run a skill on a workspace, in the sandbox",
		Args:  cobra.MinimumNArgs(2),
		RunE: func(_ *cobra.Command, args []string) error {
			parameters, err := api.ParseMeta(args[2:])
			if err != nil {
				return usageError("skill run", "write each parameter once, as NAME=VALUE")
			}
			input := api.SkillRunInput{Skill: args[0], Parameters: parameters, Detach: f.detach, AppInput: c.appInput()}
			input.Workspace, err = c.workspace(args[1])
			if err != nil {
				return err
			}
			return runJob(f, api.SkillRun, input)
		},
	}
}

func (c *cli) installSkill(_ *cobra.Command, args []string) error {
	dir := args[0]
	if filepath.Base(dir) == config.SkillFile {
		dir = filepath.Dir(dir)
	}
	if _, err := os.Stat(filepath.Join(dir, config.SkillFile)); err != nil {
		return fault.New(codes.BadSkill, "%w", err).WithHint("name the directory that has the %s", config.SkillFile)
	}
	files, err := config.ReadSkillDir(os.DirFS(dir), ".")
	if err != nil {
		return err
	}
	return query(c, api.SkillInstall, api.InstallInput{Files: files}, printSkill)
}

func printSkills(p *printer, list api.SkillsOutput) {
	p.row("SKILL", "VERSION", "ORIGIN", "DOES")
	for _, skill := range list.Skills {
		p.row(skill.Metadata.ID, skill.Metadata.Version, skill.Origin, skill.Metadata.Description)
		list.Findings = append(list.Findings, skill.Findings...)
	}
	p.findings(list.Findings)
}

func printSkill(p *printer, skill api.Skill) {
	p.row("skill", skill.Metadata.ID+" "+skill.Metadata.Version+" ("+skill.Origin+")")
	p.row("does", skill.Metadata.Description)
	p.row("runs", skill.Spec.Operation+strings.Join(skill.Spec.Command, " "))
	if skill.Spec.Level != "" || skill.Spec.Timeout != "" {
		p.row("limits", "level "+orDash(string(skill.Spec.Level))+", time "+orDash(skill.Spec.Timeout))
	}
	for _, dependency := range skill.Spec.Dependencies {
		p.row("needs", dependency.ID+" "+dependency.Version)
	}
	for _, parameter := range skill.Spec.Parameters {
		if parameter.Required {
			parameter.Description += " (required)"
		}
		p.row("parameter", parameter.Name+"="+parameter.Default+"  "+parameter.Description)
	}
	p.findings(skill.Findings)
}
