package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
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
		c.declare(skillReadCommand),
		&cobra.Command{
			Use:   "install DIR|FILE",
			Short: "Install the skill that a SKILL.md or a manifest describes",
			Args:  cobra.ExactArgs(1),
			RunE:  c.installSkill,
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

func skillReadCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	offset := flags.Int("offset", 0, "go on at this `BYTE` of a long text")
	return &cobra.Command{
		Use:   "read ID [PATH]",
		Short: "Print a skill's instructions, or a file or folder of it",
		Args:  cobra.RangeArgs(1, 2),
		RunE: func(_ *cobra.Command, args []string) error {
			return query(c, api.SkillRead, api.SkillReadInput{Skill: args[0], Path: optional(args, 1), Offset: *offset}, printSkillText)
		},
	}
}

func skillRunCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	f := c.jobFlags(flags)
	cmd := &cobra.Command{
		Use:         "run ID WS [NAME=VALUE... | SCRIPT [--] ARG...]",
		Example:     examples("oodrel skill run codegen:test . tests=SalesTaxTest", "oodrel skill run pdf . scripts/fill.py -- --out filled.pdf"),
		Annotations: map[string]string{passesArguments: "true"},
		Short:       "Run a skill on a workspace, in the sandbox",
		Args:        cobra.MinimumNArgs(2),
		RunE: func(_ *cobra.Command, args []string) (err error) {
			input := api.SkillRunInput{Skill: args[0], Detach: f.detach, AppInput: c.appInput()}
			if len(args) > 2 && !strings.Contains(args[2], "=") {
				input.Script, input.Args = args[2], args[3:]
			} else {
				input.Parameters, err = api.ParseMeta(args[2:])
			}
			if err != nil {
				return usageError("skill run", "write each parameter once, as NAME=VALUE")
			}
			input.Workspace, err = c.workspace(args[1])
			if err != nil {
				return err
			}
			return runJob(f, api.SkillRun, input)
		},
	}
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error {
		return usageError("skill run", "%w; a script's own options follow --", err)
	})
	return cmd
}

func (c *cli) installSkill(_ *cobra.Command, args []string) error {
	files, err := config.ReadSkill(args[0])
	if err != nil {
		return err
	}
	return query(c, api.SkillInstall, api.InstallInput{Files: files}, printSkill)
}

func printSkills(p *printer, list api.SkillsOutput) {
	p.row("SKILL", "VERSION", "ORIGIN", "DOES")
	for _, skill := range list.Skills {
		p.row(skill.Metadata.ID, orDash(skill.Metadata.Version), skill.Origin, firstWords(skill.Metadata.Description))
		list.Findings = append(list.Findings, skill.Findings...)
	}
	p.findings(list.Findings)
}

// firstWords keeps a list readable, since an Agent Skill's description is a paragraph.
func firstWords(description string) string {
	if short := fmt.Sprintf("%.110s", description); short != description {
		return short + "..."
	}
	return description
}

func printSkillText(p *printer, page api.SkillText) {
	if page.Text != "" {
		p.line("%s", strings.TrimSuffix(strings.ReplaceAll(page.Text, "\r\n", "\n"), "\n"))
	}
	for _, name := range page.Files {
		p.row("file", name)
	}
	if page.Next > 0 {
		p.line("[it goes on at --offset %d]", page.Next)
	}
}

func printSkill(p *printer, skill api.Skill) {
	p.row("skill", strings.TrimSpace(skill.Metadata.ID+" "+skill.Metadata.Version)+" ("+skill.Origin+")")
	p.row("does", skill.Metadata.Description)
	if skill.IsAgentSkill() {
		p.row("read", "oodrel skill read "+skill.Metadata.ID)
	} else {
		p.row("runs", skill.Spec.Operation+strings.Join(skill.Spec.Command, " "))
	}
	for _, script := range skill.Scripts {
		p.row("script", script)
	}
	if skill.Compatibility != "" {
		p.row("needs", skill.Compatibility)
	}
	if skill.Ignored != nil {
		p.row("ignores", strings.Join(skill.Ignored, ", "))
	}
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
