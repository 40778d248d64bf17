package builds

import (
	"cmp"
	"context"
	"os"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/releases/upload"
	"oodrel/release"
)

// Deploy builds a workspace's jars, and carries them through the gate into service.
func (s *Service) Deploy(caller auth.Caller, in api.DeployInput) (_ api.Job, err error) {
	if err := cmp.Or(caller.Require(config.Push), caller.Require(config.Operate)); err != nil {
		return api.Job{}, err
	}
	if in.App, err = s.boundApp(caller, in.Workspace, in.App); err != nil {
		return api.Job{}, err
	}
	input := api.PrepareInput{
		Change: api.Change{AppInput: in.AppInput, Meta: in.Meta}, Override: in.Override, Trial: in.Trial,
		Release: in.Release, Irreversible: in.Irreversible, Activate: true,
	}
	// What would be refused anyway is refused before the build.
	if err := s.releases.CheckPrepare(caller, input); err != nil {
		return api.Job{}, err
	}
	active, err := s.releases.Active(caller, in.App)
	if err != nil {
		return api.Job{}, err
	}
	return s.submit(request{caller: caller, app: active.App, action: release.ActionDeploy, BuildInput: in.BuildInput, particulars: input,
		work: func(j *job) (string, error) {
			defer j.dropCopies()
			active, chosen, err := j.buildFor(in.App)
			if err != nil {
				return "", err
			}
			var shipped []release.File
			for _, jar := range chosen {
				shipped = append(shipped, jar.File)
			}
			if err := j.checkGuardrails(active.App, shipped); err != nil {
				return "", err
			}
			return j.deploy(input, chosen)
		}})
}

// buildFor builds, and picks the jars for an app. The worker is then free for the next job.
func (j *job) buildFor(app string) (active apps.Active, chosen []placed, err error) {
	jars, err := j.build()
	if err == nil {
		active, err = j.releases.Active(j.Caller, app)
	}
	if err == nil {
		chosen, err = j.place(jars, active.Files)
	}
	j.leaveWorker()
	return active, chosen, cmp.Or(err, context.Cause(j.ctx))
}

// deploy is an activation like any other, so a cancel no longer stops it.
func (j *job) deploy(input api.PrepareInput, jars []placed) (string, error) {
	j.Step("deploy")
	caller := j.Caller
	caller.Key = "job " + j.record.ID
	files, err := j.releases.NewUpload(caller)
	if err != nil {
		return "", err
	}
	files.Source = j.snapshot().Source
	for _, jar := range jars {
		if err := j.send(files, jar); err != nil {
			files.Close()
			return "", err
		}
	}
	operation, err := j.releases.Prepare(caller, input, files)
	if operation.ID != "" {
		j.update(func(job *api.Job) {
			job.Deployment, job.Release, job.From, job.Active = &operation, operation.Release, operation.From, operation.Active
			job.Approval = operation.Approval
			job.Changes, job.Findings = operation.Changes, append(job.Findings, operation.Findings...)
		})
	}
	return operation.Message, err
}

func (j *job) send(files *upload.Upload, jar placed) error {
	file, err := os.Open(j.copyOf(jar.File))
	if err != nil {
		return err
	}
	defer file.Close()
	return files.Receive(api.Role(jar.layer), jar.Name(), file)
}
