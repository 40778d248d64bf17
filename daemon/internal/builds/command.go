package builds

import (
	"cmp"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/auth"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
	"oodrel/sandbox/toolchain"
)

// Command is a job that runs one program.
type Command struct {
	api.BuildInput
	Action release.Action
	// Name is that of its step, and of the note by which the history knows it.
	Name      string
	Argv, Env []string
	// Files are shown read-only, by their paths inside.
	Files   map[string][]byte
	Timeout time.Duration
	// Script is set where the program is only its interpreter.
	Script string `json:",omitempty"`
	// Message replaces the usual one of a success.
	Message string `json:",omitempty"`
}

// RunCommand runs a program in a workspace's worker.
func (s *Service) RunCommand(caller auth.Caller, c Command) (api.Job, error) {
	return s.submit(request{caller: caller, action: c.Action, BuildInput: c.BuildInput, particulars: c, meta: map[string]string{string(c.Action): c.Name},
		work: func(j *job) (string, error) {
			j.shown = c.Files
			if c.Timeout > 0 {
				tooLong := fault.New(codes.TimeLimit, "%s ran for more than %s, and was ended", c.Name, c.Timeout).
					WithHint("raise the skill's timeout if it needs that long")
				defer time.AfterFunc(c.Timeout, func() { j.cancel(tooLong) }).Stop()
			}
			err := j.command(c.Name, c.Argv, c.Env, j.online())
			if c.Script != "" && fault.Is(err, codes.BadCommand) {
				err = fault.New(codes.SkillDependency, "%s needs %.200s, which the sandbox cannot start: %w", c.Script, c.Argv[0], err).
					WithHint("install it on the host as a system package, or name the directory above its bin in sandbox.tools")
			}
			return cmp.Or(c.Message, c.Name+" has run"), err
		}})
}

// Generate runs only the step that comes before each compile.
func (s *Service) Generate(caller auth.Caller, in api.BuildInput) (api.Job, error) {
	return s.submit(request{caller: caller, action: release.ActionGenerate, BuildInput: in, work: func(j *job) (string, error) {
		return "the sources are generated", j.runGoal(toolchain.Generate)
	}})
}
