package selfcheck

import (
	"slices"
	"time"

	"oodrel/internal/fault"
	"oodrel/loader"
)

// Report is the result of one check.
type Report struct {
	OK         bool            `json:"ok"`
	PID        int             `json:"pid"`
	Release    string          `json:"release"`
	CheckedAt  time.Time       `json:"checked_at"`
	Launcher   loader.Launcher `json:"launcher"`
	LoaderPath LoaderPath      `json:"loader_path"`
	ClassPath  []Entry         `json:"class_path"`
	// OtherJars are open in the JVM but not on this class path: agents, plug-ins, temporary files.
	OtherJars []string        `json:"other_jars"`
	Spring    Spring          `json:"spring,omitzero"`
	Findings  []fault.Finding `json:"findings"`

	sources []Source
}

// LoaderPath is the value of loader.path that won, and those that lost.
type LoaderPath struct {
	Value      string           `json:"value"`
	Source     loader.Source    `json:"source"`
	Origin     string           `json:"origin"`
	Overridden []loader.Setting `json:"overridden"`
}

// Entry is one place on the class path. Digest and identity are those of the file that the JVM
// holds open, or else of the file on disk.
type Entry struct {
	Path string `json:"path"`
	// Nested is the entry inside the archive at Path.
	Nested string `json:"nested,omitempty"`
	Dir    bool   `json:"dir,omitempty"`
	// SHA256 is "" for directories and nested entries.
	SHA256   string `json:"sha256"`
	Open     bool   `json:"open"`
	State    State  `json:"state"`
	Layer    Layer  `json:"layer"`
	Group    string `json:"group,omitempty"`
	Artifact string `json:"artifact,omitempty"`
	Version  string `json:"version,omitempty"`
}

// State says what has become of an entry since the JVM started.
type State string

// The states.
const (
	StateUnchanged   State = "unchanged"
	StateTouched     State = "touched"     // its metadata changed, and perhaps its bytes
	StateOverwritten State = "overwritten" // the open file itself was written to
	StateReplaced    State = "replaced"    // the JVM holds other bytes than the path now leads to
	StateDeleted     State = "deleted"     // the JVM holds it, but it has left the class path
	StateAdded       State = "added"       // it is on disk, but the JVM started without it
	StateSkipped     State = "skipped"     // the JVM cannot open it
)

// Layer is the part of the application that an entry belongs to.
type Layer string

// The layers.
const (
	LayerPlatform Layer = "platform"
	LayerDomain   Layer = "domain"
	LayerBiz      Layer = "biz"
)

func newReport() Report {
	return Report{
		OK:         true,
		CheckedAt:  time.Now().UTC(),
		Launcher:   loader.LauncherNone,
		LoaderPath: LoaderPath{Source: loader.SourceNone, Overridden: []loader.Setting{}},
		ClassPath:  []Entry{},
		OtherJars:  []string{},
		Findings:   []fault.Finding{},
	}
}

// Unseen is the report for when there is no process to look at. It is never ok.
func Unseen(finding fault.Finding) Report {
	report := newReport()
	report.Add(finding)
	report.OK = false
	return report
}

// Add appends findings. An error among them makes the report not ok.
func (r *Report) Add(findings ...fault.Finding) {
	// Clipping keeps the copies of a report from writing into each other's findings.
	r.Findings = append(slices.Clip(r.Findings), findings...)
	r.OK = r.OK && len(fault.Errors(findings)) == 0
}

// Mismatches returns the errors that mean "this JVM does not run the declared bytes, or could not
// be looked at". It leaves out the untidiness that a release may itself declare.
func (r Report) Mismatches() []fault.Finding {
	return slices.DeleteFunc(fault.Errors(r.Findings), isUntidiness)
}

// ShowsRelease reports whether Spring's account is known, and is that of the release's own jars.
func (r Report) ShowsRelease() bool {
	return r.Release != "" && len(r.Spring.Jars) > 0 && len(r.Mismatches()) == 0
}

// Drift returns the errors that mean "the JVM's jars are not those on the disk".
func (r Report) Drift() []fault.Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f fault.Finding) bool { return !isDrift(f) })
}
