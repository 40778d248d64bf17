package workbench

import (
	"cmp"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/builds"
	"oodrel/daemon/internal/builds/skills"
	"oodrel/release"
)

// Skills lists the skills.
func (b *Bench) Skills(auth.Caller, struct{}) (api.SkillsOutput, error) {
	return skills.Load(b.config).List(), nil
}

// Skill shows one.
func (b *Bench) Skill(_ auth.Caller, in api.SkillInput) (api.Skill, error) {
	skill, err := skills.Load(b.config).Get(in.Skill)
	if err != nil {
		return api.Skill{}, err
	}
	return skill.Skill, nil
}

// ReadSkill gives the Agent Skills' descriptions, or one's text.
func (b *Bench) ReadSkill(_ auth.Caller, in api.SkillReadInput) (api.SkillText, error) {
	return skills.Load(b.config).Read(in)
}

// SkillFile gives one file of an Agent Skill.
func (b *Bench) SkillFile(_ auth.Caller, in api.SkillFileInput) (api.SkillBytes, error) {
	skill, err := skills.Load(b.config).Get(in.Skill)
	if err != nil {
		return api.SkillBytes{}, err
	}
	data, err := skill.File(in.Path)
	return api.SkillBytes{Data: data}, err
}

// Install is for the whole host, since anybody may then run the skill on a workspace of their own.
func (b *Bench) Install(caller auth.Caller, in api.InstallInput) (api.Skill, error) {
	if err := caller.RequireWholeHost(); err != nil {
		return api.Skill{}, err
	}
	return skills.Install(b.config, in.Files)
}

// Uninstall removes an installed skill.
func (b *Bench) Uninstall(caller auth.Caller, in api.SkillInput) (api.Skill, error) {
	if err := caller.RequireWholeHost(); err != nil {
		return api.Skill{}, err
	}
	return skills.Uninstall(b.config, in.Skill)
}

// Run runs a skill. A built-in one is its operation, with all the checks of that.
func (b *Bench) Run(caller auth.Caller, in api.SkillRunInput) (api.Job, error) {
	skill, err := skills.Load(b.config).Get(in.Skill)
	if err != nil {
		return api.Job{}, err
	}
	call, err := skill.Call(in)
	if err != nil {
		return api.Job{}, err
	}
	if in.Workspace == "" { // to run/start, that would mean the application itself
		return api.Job{}, api.BadRequest("a skill needs a workspace")
	}
	input := api.BuildInput{WorkspaceInput: in.WorkspaceInput, Args: call.Argv, Detach: in.Detach}
	switch release.Action(skill.Spec.Operation) {
	case release.ActionCompile:
		return b.builds.Compile(caller, input)
	case release.ActionTest:
		return b.builds.Test(caller, input)
	case release.ActionGenerate:
		return b.builds.Generate(caller, input)
	case release.ActionPackage:
		return b.builds.Package(caller, input)
	case release.ActionDeploy:
		return b.builds.Deploy(caller, api.DeployInput{BuildInput: input, AppInput: in.AppInput, Release: call.Values["release"]})
	case release.ActionDebug:
		return b.builds.Start(caller, api.RunInput{Change: api.Change{AppInput: in.AppInput, Detach: in.Detach}, Workspace: in.Workspace})
	}
	input.Args, input.Level = nil, cmp.Or(skill.Spec.Level, config.LevelWrite)
	command := builds.Command{
		BuildInput: input, Action: release.ActionSkill, Name: in.Skill, Argv: call.Argv, Env: call.Env, Files: call.Files, Timeout: skill.Spec.Time(),
		Script: in.Script,
	}
	if skill.IsAgentSkill() && in.Script == "" {
		command.Level, command.Message = config.LevelRead, "these are the instructions of "+in.Skill+"; no script has run"
	}
	return b.builds.RunCommand(caller, command)
}
