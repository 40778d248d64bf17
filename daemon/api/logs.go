package api

// Limits of a search in a log.
const (
	MaxLogSearch  = 256
	MaxLogContext = 20
)

// LogsInput selects part of a log. A position counts the bytes that were written before it, so rotation does not change it.
type LogsInput struct {
	AppInput
	Channel   string `json:"channel,omitempty" jsonschema:"app, build or agent; app if left out, or build with a job or a workspace"`
	Job       string `json:"job,omitempty" jsonschema:"a build job; on the channel app, its development instance"`
	Workspace string `json:"workspace,omitempty" jsonschema:"only this project's jobs"`
	Release   string `json:"release,omitempty" jsonschema:"the one that runs, or is being started, if left out"`
	Lines     *int   `json:"lines,omitempty" jsonschema:"how many lines, or matches; if left out, the last 50, or all of a job"`
	Cursor    string `json:"cursor,omitempty" jsonschema:"follow on after an earlier answer"`
	At        *int64 `json:"at,omitempty" jsonschema:"read or search from this position: 0, a match's at, or an answer's next"`
	Backward  bool   `json:"backward,omitempty" jsonschema:"towards the start, from at or the end"`
	Search    string `json:"search,omitempty" jsonschema:"find the lines with this text, in any case"`
	Regexp    bool   `json:"regexp,omitempty" jsonschema:"search is RE2"`
	Context   int    `json:"context,omitempty" jsonschema:"lines around each match"`
}

// Check refuses what would have to be passed over in silence.
func (in LogsInput) Check() error {
	switch {
	case in.Lines != nil && *in.Lines < 0:
		return BadRequest("the number of lines cannot be negative").WithHint("give 0 or more")
	case in.At != nil && *in.At < 0:
		return BadRequest("a position cannot be negative").WithHint("0 is the start of the log")
	case in.Cursor != "" && (in.At != nil || in.Backward || in.Search != ""):
		return BadRequest("a cursor only follows a log").WithHint("to go on with a page or a search, pass the answer's next as at")
	case in.Release != "" && (in.Job != "" || in.Workspace != "" || (in.Channel != "" && in.Channel != ChannelApp)):
		return BadRequest("a release has only the application's log").WithHint("name either the release, or a job, a workspace or a channel")
	case in.Channel == ChannelAgent && (in.Job != "" || in.Workspace != ""):
		return BadRequest("oodrel has one log for all jobs").WithHint("name either the channel agent, or a job or a workspace")
	case in.Search == "" && (in.Regexp || in.Context != 0):
		return BadRequest("regexp and context belong to a search").WithHint("say what to search for")
	case len(in.Search) > MaxLogSearch:
		return BadRequest("a search has at most %d bytes", MaxLogSearch).WithHint("search for a part of it")
	case in.Context < 0 || in.Context > MaxLogContext:
		return BadRequest("the context is 0 to %d lines", MaxLogContext).WithHint("for more, read the log at the match's position")
	}
	return nil
}

// LogsOutput is part of a log, or what a search has found in a part.
type LogsOutput struct {
	Release string     `json:"release"`
	Path    string     `json:"path"`
	Text    string     `json:"text"`
	Cursor  string     `json:"cursor"`
	Raw     []byte     `json:"raw,omitempty" jsonschema:"the same bytes in base64, if they are not UTF-8"`
	Job     string     `json:"job,omitempty"`
	Ended   bool       `json:"ended,omitempty" jsonschema:"the named job has ended, and all of its log was read"`
	Matches []LogMatch `json:"matches,omitzero" jsonschema:"in the order of the search"`
	Span    LogSpan    `json:"span,omitzero" jsonschema:"left out after a cursor, and for an empty log"`
	Next    *int64     `json:"next,omitempty" jsonschema:"set if there is more in that direction, which is backward for the last lines; pass it as at"`
	CutFrom *int64     `json:"cut_from,omitempty" jsonschema:"where the last lines that were asked for begin, if they did not all fit"`
	Skipped int64      `json:"skipped,omitempty" jsonschema:"how many of the bytes that were asked for rotation has deleted"`
	Absent  bool       `json:"absent,omitempty" jsonschema:"there is no such log yet"`
	Shared  bool       `json:"shared,omitempty" jsonschema:"this is service.log_file, to which all releases write"`
}

// LogSpan has the positions of an answer, and of its log.
type LogSpan struct {
	Start int64 `json:"start" jsonschema:"of the text, or of what was searched"`
	End   int64 `json:"end"`
	First int64 `json:"first" jsonschema:"where the log begins; above 0 if rotation has deleted its start"`
	Last  int64 `json:"last" jsonschema:"where it ends now"`
}

// LogLine is a line without its end and its colours.
type LogLine struct {
	At   int64  `json:"at"`
	Text string `json:"text"`
	Cut  bool   `json:"cut,omitempty" jsonschema:"the line is longer, as … shows; for a match far into it, at is inside the line"`
}

// LogMatch is a line that a search has found.
type LogMatch struct {
	LogLine
	Before []LogLine `json:"before,omitempty"`
	After  []LogLine `json:"after,omitempty"`
}
