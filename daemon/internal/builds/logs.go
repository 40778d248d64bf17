package builds

import (
	"cmp"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/jvm/applog"
)

// Logs reads any channel. Each is a file that readers follow at their own pace, so none can stall its writer.
func (s *Service) Logs(caller auth.Caller, in api.LogsInput) (api.LogsOutput, error) {
	if err := in.Check(); err != nil {
		return api.LogsOutput{}, err
	}
	out, err := s.readChannel(caller, in)
	if in.Cursor != "" { // the text may then come from several logs
		out.Span, out.Next = api.LogSpan{}, nil
	}
	if !utf8.ValidString(out.Text) { // which JSON cannot carry
		out.Raw = []byte(out.Text)
	}
	return out, err
}

func (s *Service) readChannel(caller auth.Caller, in api.LogsInput) (api.LogsOutput, error) {
	ofJob := in.Job != "" || in.Workspace != ""
	switch {
	case in.Channel == api.ChannelBuild || (in.Channel == "" && ofJob):
		return s.jobLog(caller, in, outputPath)
	case in.Channel == api.ChannelApp && ofJob:
		return s.instanceLog(caller, in)
	case in.Channel == api.ChannelAgent:
		if err := cmp.Or(caller.Require(config.Read), caller.RequireWholeHost()); err != nil {
			return api.LogsOutput{}, err
		}
		return readLog(applog.AgentPath(s.config.StateDir), "agent", in)
	case in.Channel != "" && in.Channel != api.ChannelApp:
		return api.LogsOutput{}, api.BadRequest("there is no channel %.40q", in.Channel).WithHint("the channels are agent, build and app")
	}
	if err := caller.Require(config.Read); err != nil {
		return api.LogsOutput{}, err
	}
	return s.releases.Logs(caller, in)
}

// instanceLog takes any round's job for that of its instance's first, which has the log.
func (s *Service) instanceLog(caller auth.Caller, in api.LogsInput) (api.LogsOutput, error) {
	if in.Job != "" {
		round, err := s.Get(caller, api.LookupInput{ID: in.Job})
		if err != nil {
			return api.LogsOutput{}, err
		}
		in.Job = cmp.Or(instanceOf(round), in.Job)
	}
	return s.jobLog(caller, in, appLogPath)
}

// instanceOf returns the id of the job that has started a round's instance, or "".
func instanceOf(round api.Job) string {
	if round.Debug == nil {
		return ""
	}
	return strings.Trim(strings.TrimPrefix(round.Debug.Path, api.DebugPrefix), "/")
}

// jobLog replays the named job, or else the newest. Without a name it moves on once that has been read to its end.
func (s *Service) jobLog(caller auth.Caller, in api.LogsInput, pathIn func(dir string) string) (api.LogsOutput, error) {
	fits, err := s.jobFilter(caller, in)
	if err != nil {
		return api.LogsOutput{}, err
	}
	if in.Lines == nil && in.Search == "" {
		in = allOfJob(in)
	}
	dirs := s.dirs()
	followed, _, _ := strings.Cut(in.Cursor, ":")
	if in.Cursor == "" {
		slices.Reverse(dirs)
	}
	out := api.LogsOutput{Cursor: cmp.Or(in.Cursor, "a:0"), Absent: in.Cursor == ""} // every id sorts after this one
	for _, dir := range dirs {
		if idOf(dir) < followed || (in.Job != "" && idOf(dir) != in.Job) {
			continue
		}
		job, err := s.describe(caller, dir)
		if err != nil || !fits(job) {
			continue
		}
		if out, err = readLog(pathIn(dir), job.ID, in); err != nil {
			return out, err
		}
		open := !job.Outcome.Final() || (in.Channel == api.ChannelApp && s.instanceByID(job.ID) != nil)
		allRead := out.Text == "" && out.Next == nil && in.Search == "" && !in.Backward
		out.Job, out.Ended = job.ID, in.Job != "" && !open && allRead
		if open || out.Text != "" || in.Cursor == "" {
			break
		}
	}
	return out, nil
}

// allOfJob asks for as much as fits, from the start unless the input says otherwise.
func allOfJob(in api.LogsInput) api.LogsInput {
	in.Lines = new(math.MaxInt)
	if in.At == nil && !in.Backward {
		in.At = new(int64(0))
	}
	return in
}

func (s *Service) jobFilter(caller auth.Caller, in api.LogsInput) (fits func(api.Job) bool, err error) {
	if in.Job != "" {
		_, err := s.Get(caller, api.LookupInput{ID: in.Job})
		return func(api.Job) bool { return true }, err
	}
	path := ""
	if in.Workspace != "" {
		workspace, err := s.Open(caller, in.Workspace)
		if err != nil {
			return nil, err
		}
		defer workspace.Close()
		path = workspace.Path
	}
	return func(job api.Job) bool {
		return (path == "" || job.Workspace == path) && (in.Channel != api.ChannelApp || instanceOf(job) == job.ID)
	}, nil
}

// readLog goes on after a cursor NAME:POSITION, and with another's cursor, at the start.
func readLog(path, name string, in api.LogsInput) (out api.LogsOutput, err error) {
	var at int64
	if number, ours := strings.CutPrefix(in.Cursor, name+":"); ours {
		at, err = strconv.ParseInt(number, 10, 63)
		if err != nil || at < 0 {
			return out, api.BadRequest("the cursor must be one that an earlier answer gave")
		}
	}
	if in.Cursor == "" {
		out, err = applog.Read(path, os.Open, in)
	} else {
		out, err = applog.Follow(path, os.Open, at)
	}
	out.Cursor = name + ":" + strconv.FormatInt(out.Span.End, 10)
	return out, err
}
