package builds

import (
	"cmp"
	"context"
	"os"
	"strings"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/builds/shipping"
	"oodrel/daemon/internal/releases/upload"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

// Deploy builds and tests a workspace, and carries what it has changed through the gate into service.
func (s *Service) Deploy(caller auth.Caller, in api.DeployInput) (_ api.Job, err error) {
	if err := cmp.Or(caller.Require(config.Push), caller.Require(config.Operate), checkTestOverride(caller, in.Override)); err != nil {
		return api.Job{}, err
	}
	if in.App, err = s.boundApp(caller, in.Workspace, in.App); err != nil {
		return api.Job{}, err
	}
	input := api.PrepareInput{
		Change: api.Change{AppInput: in.AppInput, Meta: in.Meta, DryRun: in.DryRun}, Override: in.Override, Trial: in.Trial,
		Release: in.Release, Irreversible: in.Irreversible, Activate: !in.PrepareOnly,
	}
	// What would be refused anyway is refused before the build.
	if err := s.releases.CheckPrepare(caller, input); err != nil {
		return api.Job{}, err
	}
	active, err := s.releases.Active(caller, in.App)
	if err != nil {
		return api.Job{}, err
	}
	particulars := struct {
		api.PrepareInput
		api.Modules
		Expect string `json:",omitempty"`
	}{input, in.Modules, in.Expect}
	return s.submit(request{caller: caller, app: active.App, action: release.ActionDeploy, BuildInput: in.BuildInput, particulars: particulars,
		work: func(j *job) (string, error) {
			defer j.dropCopies()
			ready, err := j.prepareShipment(in)
			j.leaveWorker()
			if err = cmp.Or(err, context.Cause(j.ctx)); err != nil {
				return "", err
			}
			if len(ready.with(shipping.Ships)) == 0 {
				j.outcome = release.OutcomeUnchanged
				return "nothing to ship: the workspace has no change that is not in service", nil
			}
			return j.deploy(input, ready)
		}})
}

// checkTestOverride keeps an agent from waving its own failing tests through.
func checkTestOverride(caller auth.Caller, override api.Override) error {
	switch {
	case !override.Allows(api.AllowTestsFailed):
		return nil
	case caller.Require(config.Approve) != nil:
		return fault.From(caller.Require(config.Approve)).WithHint("mend the tests, or have somebody with that scope run the deploy")
	case strings.TrimSpace(override.Reason) == "":
		return fault.New(codes.BadAllow, "shipping with failing tests needs a reason").WithHint("add --reason TEXT; the approver sees it")
	}
	return nil
}

// shipment is a choice with its evidence.
type shipment struct {
	choice
	source release.Source
	diff   string
}

// prepareShipment does all that needs the workspace.
func (j *job) prepareShipment(in api.DeployInput) (ready shipment, err error) {
	defer j.tidyTexts()
	if err := j.checkExpected(in); err != nil {
		return ready, err
	}
	commit, notes, err := j.commit()
	if err != nil {
		return ready, err
	}
	made, tests, err := j.buildAndTest(in.Allows(api.AllowTestsFailed))
	if err != nil {
		return ready, err
	}
	if err := j.checkTests(&tests, in.Override); err != nil {
		return ready, err
	}
	if err := j.settleExpected(in, made.sources); err != nil {
		return ready, err
	}
	if ready.choice, err = j.choose(in.App, made, in.Modules); err != nil {
		return ready, err
	}
	j.Note(ready.Findings(ready.jars)...)
	if err := ready.Check(ready.jars); err != nil {
		return ready, err
	}
	if err := j.checkGuardrails(ready.Active, ready.with(shipping.Ships)); err != nil {
		return ready, err
	}
	ready.source = *j.snapshot().Source
	ready.source.Commit, ready.source.Notes, ready.source.Tests = commit, notes, &tests
	if ready.diff, err = j.describeChange(&ready.source, ready.choice); err != nil {
		return ready, err
	}
	j.update(func(job *api.Job) { job.Source, job.Tests = new(ready.source), &tests })
	if in.DryRun {
		return ready, nil
	}
	return ready, j.workspaces().SaveBase(j.workspace.Path, ready.Remember(ready.jars, j.newBase(made.sources)))
}

func (j *job) checkTests(tests *release.Tests, override api.Override) error {
	if tests.Result != release.TestsFailed {
		return nil
	}
	if !override.Allows(api.AllowTestsFailed) {
		return fault.New(codes.TestsFailed, "%s; nothing was changed", tests).
			WithHint("mend them; somebody with the scope approve can add --allow %s --reason TEXT", api.AllowTestsFailed)
	}
	tests.AllowedBy, tests.Reason = j.Caller.Name, override.Reason
	return nil
}

func (j *job) tidyTexts() {
	base, err := j.workspaces().Base(j.workspace.Path)
	if err == nil {
		err = j.workspaces().Texts(j.workspace.Path).Tidy(base)
	}
	if err != nil {
		j.log.Warn("sources that no diff needs stay in the state directory", "workspace", j.workspace.Path, "error", err)
	}
}

// deploy is an activation like any other, so a cancel no longer stops it.
func (j *job) deploy(input api.PrepareInput, ready shipment) (string, error) {
	j.Step("deploy")
	caller := j.Caller
	caller.Key = "job " + j.record.ID
	files, err := j.releases.NewUpload(caller)
	if err != nil {
		return "", err
	}
	files.Source, files.Diff, files.Against = &ready.source, ready.diff, ready.Active.Files
	input.Authors = map[string][]string{}
	for _, jar := range ready.with(shipping.Ships) {
		input.Authors[jar.SHA256] = ready.source.Writers
		if err := j.send(files, jar); err != nil {
			files.Close()
			return "", err
		}
	}
	operation, err := j.releases.Prepare(caller, input, files)
	if operation.ID != "" || operation.Outcome != "" {
		j.outcome = operation.Outcome
		j.update(func(job *api.Job) {
			job.Deployment, job.Release, job.From, job.Active = &operation, operation.Release, operation.From, operation.Active
			job.Approval = operation.Approval
			job.Changes, job.Findings = operation.Changes, append(job.Findings, operation.Findings...)
		})
	}
	return operation.Message, err
}

func (j *job) send(files *upload.Upload, jar shipping.Jar) error {
	file, err := os.Open(j.copyOf(jar.File))
	if err != nil {
		return err
	}
	defer file.Close()
	return files.Receive(api.Role(jar.To), jar.Name(), file)
}
