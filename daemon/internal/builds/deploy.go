package builds

import (
	"cmp"
	"context"
	"os"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/agent"
	"oodrel/release"
)

// Deploy builds a workspace's jars, and carries them through the gate into service.
func (s *Service) Deploy(caller agent.Caller, in api.DeployInput) (_ api.Job, err error) {
	if err := cmp.Or(caller.Require(config.Push), caller.Require(config.Operate)); err != nil {
		return api.Job{}, err
	}
	if in.App, err = s.boundApp(caller, in.Workspace, in.App); err != nil {
		return api.Job{}, err
	}
	request := api.PrepareInput{
		Change: api.Change{AppInput: in.AppInput, Meta: in.Meta}, Override: in.Override, Trial: in.Trial,
		Release: in.Release, Irreversible: in.Irreversible, Activate: true,
	}
	// What would be refused anyway is refused before the build.
	if err := agent.CheckPrepare(caller, request); err != nil {
		return api.Job{}, err
	}
	active, err := s.agent.Active(caller, in.App)
	if err != nil {
		return api.Job{}, err
	}
	return s.submit(order{caller: caller, app: active.App, action: release.ActionDeploy, BuildInput: in.BuildInput, particulars: request, work: func(j *job) (string, error) {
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
		return j.deploy(request, chosen)
	}})
}

// buildFor builds, and picks the jars for an app. The worker is then free for the next job.
func (j *job) buildFor(app string) (active agent.Active, chosen []placed, err error) {
	jars, err := j.build()
	if err == nil {
		active, err = j.agent.Active(j.caller, app)
	}
	if err == nil {
		chosen, err = j.place(jars, active.Files)
	}
	j.leaveWorker()
	return active, chosen, cmp.Or(err, context.Cause(j.ctx))
}

// deploy is an activation like any other, so a cancel no longer stops it.
func (j *job) deploy(request api.PrepareInput, jars []placed) (string, error) {
	j.step("deploy")
	caller := j.caller
	caller.Key = "job " + j.record.ID
	upload, err := j.agent.NewUpload(caller)
	if err != nil {
		return "", err
	}
	upload.Source = j.snapshot().Source
	for _, jar := range jars {
		if err := j.send(upload, jar); err != nil {
			upload.Close()
			return "", err
		}
	}
	operation, err := j.agent.Prepare(caller, request, upload)
	if operation.ID != "" {
		j.update(func(job *api.Job) {
			job.Deployment, job.Release, job.From, job.Active = &operation, operation.Release, operation.From, operation.Active
			job.Approval = operation.Approval
			job.Changes, job.Findings = operation.Changes, append(job.Findings, operation.Findings...)
		})
	}
	return operation.Message, err
}

func (j *job) send(upload *agent.Upload, jar placed) error {
	file, err := os.Open(j.copyOf(jar.File))
	if err != nil {
		return err
	}
	defer file.Close()
	return upload.Receive(api.Role(jar.layer), jar.Name(), file)
}
