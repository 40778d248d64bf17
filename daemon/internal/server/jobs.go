package server

import (
	"oodrel/daemon/api"
	"oodrel/daemon/internal/auth"
)

// job tells what has become of a request for approval since the job ended, which only the releases know.
func (s *server) job(caller auth.Caller, in api.LookupInput) (api.Job, error) {
	job, err := s.Builds.Get(caller, in)
	if err != nil {
		return job, err
	}
	return s.present(job)
}

func (s *server) jobs(caller auth.Caller, in struct{}) (api.JobsOutput, error) {
	out, err := s.Builds.List(caller, in)
	for i := 0; i < len(out.Jobs) && err == nil; i++ {
		out.Jobs[i], err = s.present(out.Jobs[i])
	}
	return out, err
}

func (s *server) present(job api.Job) (_ api.Job, err error) {
	job.Operation, err = s.Releases.Present(job.Operation)
	if err != nil || job.Deployment == nil {
		return job, err
	}
	deployment, err := s.Releases.Present(*job.Deployment)
	job.Deployment = &deployment
	return job, err
}
