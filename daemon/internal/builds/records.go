package builds

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/jvm/applog"
	"oodrel/internal/codes"
	"oodrel/internal/digest"
	"oodrel/internal/disk"
	"oodrel/internal/fault"
	"oodrel/internal/proc"
	"oodrel/release"
)

// keptJobs is how many records stay. They are a convenience and are not synced: what a release came from is in its own record.
const keptJobs = 200

// record is STATE/builds/ID.KEY/job.json.
type record struct {
	api.Job
	Fingerprint string `json:"fingerprint"`
	// Runner is the process that has the job.
	Runner proc.ID `json:"runner"`
}

// newID sorts by time.
func newID() string {
	return "b" + strconv.FormatInt(time.Now().UnixMicro(), 36) + strings.ToLower(rand.Text()[:5])
}

func (s *Service) jobsDir() string { return filepath.Join(s.config.StateDir, "builds") }

func outputPath(dir string) string { return dir + "/output.log" }

// keyMark is part of a job's directory name, so that a key is found without reading any record.
func keyMark(caller auth.Caller) string {
	if caller.Key == "" {
		return "."
	}
	return "." + digest.Bytes([]byte(caller.Principal() + "\x00" + caller.Key))[:20]
}

func (s *Service) newDir(id string, caller auth.Caller) string {
	return filepath.Join(s.jobsDir(), strings.TrimSuffix(id+keyMark(caller), "."))
}

// dirs lists the jobs, oldest first.
func (s *Service) dirs() (dirs []string) {
	entries, _ := os.ReadDir(s.jobsDir()) // before the first job there is none
	for _, entry := range entries {
		dirs = append(dirs, filepath.Join(s.jobsDir(), entry.Name()))
	}
	return dirs
}

func idOf(dir string) string {
	id, _, _ := strings.Cut(filepath.Base(dir), ".")
	return id
}

// findDir finds a job by its id, or else by the caller's key.
func (s *Service) findDir(id string, caller auth.Caller) string {
	if id == "" && caller.Key == "" {
		return ""
	}
	mark := keyMark(caller)
	for _, dir := range s.dirs() {
		if idOf(dir) == id || (id == "" && strings.HasSuffix(dir, mark)) {
			return dir
		}
	}
	return ""
}

func (j *job) save() error {
	self, err := proc.Identify(os.Getpid())
	if err != nil {
		return err
	}
	data, err := json.Marshal(record{j.snapshot(), j.record.Fingerprint, self})
	if err != nil {
		return err
	}
	return disk.Replace(disk.Host(), j.dir+"/job.json", data, 0o600)
}

// readRecord gives a job whose process has died its outcome.
func readRecord(dir string) (r record, err error) {
	data, err := os.ReadFile(dir + "/job.json")
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	if err == nil && !r.Outcome.Final() && !r.Runner.Alive() {
		r.Outcome, r.Error = release.OutcomeInterrupted, fault.New(codes.Interrupted, "oodrel ended during the job").WithHint("run it again")
	}
	return r, err
}

// describe leaves the output out.
func (s *Service) describe(caller auth.Caller, dir string) (api.Job, error) {
	var r record
	var err error
	if running := s.running(idOf(dir)); running != nil {
		r.Job = running.snapshot()
	} else if r, err = readRecord(dir); err != nil {
		return api.Job{}, err
	}
	return r.Job, s.maySeeJob(caller, r.Job)
}

// Get finds a job that waits, runs or has ended.
func (s *Service) Get(caller auth.Caller, in api.LookupInput) (api.Job, error) {
	if (in.ID == "") == (in.Key == "") {
		return api.Job{}, api.BadRequest("name the job by either its id or its key")
	}
	caller.Key = in.Key
	dir := s.findDir(in.ID, caller)
	found, err := api.Job{}, fs.ErrNotExist
	if dir != "" {
		found, err = s.describe(caller, dir)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return api.Job{}, fault.New(codes.NoSuchOperation, "there is no job %.80q", in.ID+in.Key).WithHint("`oodrel job` lists the last %d", keptJobs)
	}
	if err != nil {
		return api.Job{}, err
	}
	found.Output, found.OutputCut, err = endOfOutput(dir)
	return found, err
}

func endOfOutput(dir string) (text string, cut bool, err error) {
	file, err := os.Open(outputPath(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return "", false, nil
	}
	if err != nil {
		return "", false, err
	}
	defer file.Close()
	text, end, err := applog.Tail(file, math.MaxInt)
	return text, int64(len(text)) < end, err
}

// List lists the jobs that the caller may see.
func (s *Service) List(caller auth.Caller, _ struct{}) (api.JobsOutput, error) {
	out := api.JobsOutput{Jobs: []api.Job{}}
	for _, dir := range s.dirs() {
		if found, err := s.describe(caller, dir); err == nil { // else it is another's, or a power cut took its record
			found.Diagnostics = nil
			out.Jobs = append(out.Jobs, found)
		}
	}
	return out, nil
}

// Cancel ends a job, and returns it as it has ended.
func (s *Service) Cancel(caller auth.Caller, in api.LookupInput) (api.Job, error) {
	found, err := s.Get(caller, in)
	if err != nil || found.Outcome.Final() {
		return found, err
	}
	running := s.running(found.ID)
	if running == nil {
		found, err = s.Get(caller, in)
		if err != nil || found.Outcome.Final() {
			return found, err
		}
		return api.Job{}, fault.New(codes.NoDaemon, "job %s is run by a command of its own", found.ID).WithExit(fault.Refused).WithHint("press Ctrl-C there")
	}
	running.cancel(fault.New(codes.Cancelled, "%s cancelled the job", caller.Name).WithHint("run it again if it is wanted"))
	<-running.Done()
	return s.Get(caller, in)
}

func (s *Service) forgetOldJobs() {
	dirs := s.dirs()
	for _, dir := range dirs[:max(0, len(dirs)-keptJobs)] {
		if r, err := readRecord(dir); (err != nil || r.Outcome.Final()) && s.instanceByID(idOf(dir)) == nil {
			_ = os.RemoveAll(dir) // the next job tries again
		}
	}
}
