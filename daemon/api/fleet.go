package api

import (
	"time"

	"oodrel/daemon/config"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/loader"
	"oodrel/release"
)

// Any host of a fleet serves these operations for all of it.
var (
	FleetDeploy   = declare[FleetDeployInput, Rollout](post, "fleet/deploy", "Roll a change out across a fleet, wave by wave.", config.ToFleet).forPrograms()
	FleetRollback = declare[FleetRollbackInput, Rollout](post, "fleet/rollback", "Take every host to the previous release, or take one jar back.", config.ToFleet)
	FleetPause    = declare[AppInput, Rollout](post, "fleet/pause", "Let the rollout begin no further wave.", config.ToFleet)
	FleetResume   = declare[AppInput, Rollout](post, "fleet/resume", "Go on with a rollout that is paused, or try a halted one again.", config.ToFleet)
	FleetAbort    = declare[AppInput, Rollout](post, "fleet/abort", "End the rollout, and take back the hosts that it has changed.", config.ToFleet)
	FleetForget   = declare[ForgetInput, FleetOutput](post, "fleet/forget", "Take a silent host off the list.", config.ToFleet)
	FleetRollout  = declare[RolloutInput, Rollout](get, "fleet/rollout", "Show the present or the last rollout.", config.Read, config.ToFleet)
	FleetStatus   = declare[AppInput, FleetOutput](get, "fleet/status", "List a fleet's hosts with their jars, and which have drifted or are silent.", config.Read, config.ToFleet)
)

// Pace says how fast a rollout goes.
type Pace struct {
	Waves       string `json:"waves,omitempty" jsonschema:"how many hosts have it after each wave: 1,25%,100% if left out; a last by:LABEL makes one of each value"`
	MaxFailures string `json:"max_failures,omitempty" jsonschema:"so many hosts, or such a percentage, may fail once one has succeeded"`
	MinHealthy  int    `json:"min_healthy,omitempty" jsonschema:"so many of the selected hosts stay healthy beside those that are changing"`
	Detach      bool   `json:"detach,omitempty" jsonschema:"answer 202 at once instead of waiting for the end"`
}

// FleetDeployInput goes with the files of a multipart request.
type FleetDeployInput struct {
	AppInput
	Override
	Pace
	Release      string            `json:"release,omitempty" jsonschema:"the id of the rollout, and of its release on each host"`
	Select       string            `json:"select,omitempty" jsonschema:"labels that a host must all have, such as env=prod,zone=a"`
	Remove       []string          `json:"remove,omitempty"`
	Bake         *Duration         `json:"bake,omitempty" jsonschema:"in place of each host's own"`
	CanaryTime   *Duration         `json:"canary_time,omitempty" jsonschema:"compare the first wave with the other hosts for so long, on errors and latency"`
	Keep         bool              `json:"keep,omitempty" jsonschema:"at a failure, only halt"`
	Irreversible bool              `json:"irreversible,omitempty" jsonschema:"it implies keep"`
	Meta         map[string]string `json:"meta,omitempty"`
	Signatures   []Signature       `json:"signatures,omitempty"`
}

// FleetRollbackInput may name one jar.
type FleetRollbackInput struct {
	AppInput
	Override
	Pace
	Jar    string `json:"jar,omitempty" jsonschema:"only this jar, from the last rollout that had it"`
	Select string `json:"select,omitempty" jsonschema:"only a rollout that was begun with these labels"`
}

// ForgetInput names a host.
type ForgetInput struct {
	AppInput
	Host string `json:"host"`
}

// Subject names the host.
func (in ForgetInput) Subject() Subject { return Subject{Note: in.Host} }

// RolloutInput can wait for a change.
type RolloutInput struct {
	AppInput
	After uint64 `json:"after,omitempty" jsonschema:"wait up to 10 s for a revision other than this"`
	ID    string `json:"id,omitempty" jsonschema:"answer with this one's end, if another has begun since"`
}

// FleetJar is one jar that a rollout puts in, or with no digest takes out.
type FleetJar struct {
	loader.Identity
	Layer     release.Layer `json:"layer,omitempty"`
	Name      string        `json:"name"`
	SHA256    string        `json:"sha256,omitempty"`
	Size      int64         `json:"size,omitempty"`
	Signature []string      `json:"signatures,omitempty"`
}

// Shipment is what a rollout brings, and to whom.
type Shipment struct {
	ID           string     `json:"id"`
	Actor        string     `json:"actor"`
	Select       string     `json:"select,omitempty"`
	Jars         []FleetJar `json:"jars"`
	Files        string     `json:"files,omitempty" jsonschema:"the object that lists what else it brings: a tree, a boot jar or configuration"`
	Bake         *Duration  `json:"bake,omitempty"`
	Irreversible bool       `json:"irreversible,omitempty"`
	Override
	Meta    map[string]string `json:"meta,omitempty"`
	Started time.Time         `json:"started"`
	// OnlyLayers and OnlyJars are the limits of the token that began it, which each host applies.
	OnlyLayers []string `json:"only_layers,omitempty"`
	OnlyJars   []string `json:"only_jars,omitempty"`
}

// Phase is where a rollout stands.
type Phase string

// The phases. The last three are ends.
const (
	Preparing  Phase = "preparing"
	Activating Phase = "activating"
	TakingBack Phase = "taking_back"
	Succeeded  Phase = "succeeded"
	TakenBack  Phase = "taken_back"
	GivenUp    Phase = "given_up"
)

// Rollout is one change of a fleet.
type Rollout struct {
	Shipment
	App      string    `json:"app"`
	Phase    Phase     `json:"phase" jsonschema:"preparing, activating or taking_back; at its end succeeded, taken_back or given_up"`
	Message  string    `json:"message"`
	Revision uint64    `json:"revision,omitempty"`
	Finished time.Time `json:"finished,omitzero"`
	Undoes   string    `json:"undoes,omitempty" jsonschema:"of a rollback: the rollout whose jars it takes back"`
	Jar      string    `json:"jar,omitempty" jsonschema:"of a rollback: the one jar that it takes back"`
	Content  string    `json:"content,omitempty" jsonschema:"the digest of the release that all hosts have made of it"`

	Waves       string                `json:"waves"`
	MinHealthy  int                   `json:"min_healthy,omitempty"`
	Keep        bool                  `json:"keep,omitempty"`
	MaxFailures string                `json:"max_failures,omitempty"`
	CanaryTime  *Duration             `json:"canary_time,omitempty"`
	Canary      *release.CanaryReport `json:"canary,omitempty"`

	Paused  bool `json:"paused,omitempty"`
	Halted  bool `json:"halted,omitempty" jsonschema:"it has failed, and waits for resume or abort"`
	Attempt int  `json:"attempt" jsonschema:"it grows whenever hosts must report anew"`
	// The conductor's notes. Found has the publisher also publish what it serves now.
	Enlisted  time.Time `json:"enlisted,omitzero" jsonschema:"when it began, by the clock of NATS"`
	Selected  int       `json:"selected,omitempty" jsonschema:"how many hosts had its labels then"`
	Publisher string    `json:"publisher,omitempty" jsonschema:"the host that uploads the whole release"`
	Found     bool      `json:"found,omitempty"`
	Through   string    `json:"through,omitempty" jsonschema:"the last host that has been given its turn, after its wave's label"`
	Reached   int       `json:"reached,omitempty" jsonschema:"how many hosts have been told to activate"`

	Hosts    []string `json:"hosts" jsonschema:"those that take part"`
	Awaiting []string `json:"awaiting,omitempty" jsonschema:"those that wait for an approver"`
	Batch    []string `json:"batch,omitempty" jsonschema:"those whose turn it is"`
	Asked    []string `json:"asked,omitempty" jsonschema:"those that have been told to activate"`
	Away     []string `json:"away,omitempty" jsonschema:"those that are silent, and catch up later"`
	Failed   []string `json:"failed,omitempty" jsonschema:"those that have failed; once they are taken back, the first 20"`

	LeftOut []fault.Finding `json:"left_out,omitempty" jsonschema:"by-products of a build that were sent along"`
	Failure *fault.Error    `json:"failure,omitempty"`
}

// Open reports whether the rollout has not ended.
func (r *Rollout) Open() bool { return r != nil && r.Finished.IsZero() }

// Held reports whether the rollout waits for a person.
func (r *Rollout) Held() bool { return r.Open() && (r.Paused || r.Halted || len(r.Awaiting) > 0) }

// Unattended reports that all hosts of the rollout are silent, so that waiting may be in vain.
func (r *Rollout) Unattended() bool { return r.Open() && len(r.Hosts) == 0 && len(r.Away) > 0 }

// Err is what a caller that has waited for the rollout gets.
func (r *Rollout) Err() error {
	if r.Failure == nil || (r.Open() && !r.Halted) || (r.Undoes != "" && r.Phase == TakenBack) {
		return nil
	}
	code, hint := codes.RolloutHalted, "`oodrel fleet status` shows the hosts; `oodrel fleet resume` tries again, and `oodrel fleet abort` ends it"
	if r.Phase == TakenBack {
		code, hint = codes.RolloutFailed, r.Failure.Hint
		if r.Reached == 0 {
			code = codes.RolloutRefused
		}
	}
	return fault.New(code, "%s", r.Message).WithHint("%s", hint).WithFindings(r.Failure.Findings...)
}

// Step is how far a host has come in a rollout.
type Step string

// The steps.
const (
	StepAwaiting   Step = "awaiting_approval"
	StepPrepared   Step = "prepared"
	StepUnchanged  Step = "unchanged"
	StepActivating Step = "activating"
	StepActivated  Step = "activated"
	StepTakenBack  Step = "taken_back"
	StepFailed     Step = "failed"
	StepStopped    Step = "stopped"
	StepLeft       Step = "left"
)

// FleetHost is what a host last said of one app.
type FleetHost struct {
	Name      string            `json:"name"`
	App       string            `json:"app"`
	Labels    map[string]string `json:"labels,omitempty"`
	Heartbeat Duration          `json:"heartbeat"`
	Instance  string            `json:"instance" jsonschema:"another for each start of its daemon"`
	Seen      time.Time         `json:"seen" jsonschema:"by the clock of NATS"`
	Silent    bool              `json:"silent" jsonschema:"it has missed three heartbeats"`

	Format int `json:"format,omitempty" jsonschema:"of the record that it reads"`

	Release string `json:"release,omitempty" jsonschema:"the fleet's name for what is active; none if that is the host's own"`
	Wanted  string `json:"wanted,omitempty" jsonschema:"the fleet's release for it"`
	Wave    int    `json:"wave,omitempty" jsonschema:"its wave in the last rollout, from 1"`
	Why     string `json:"why,omitempty" jsonschema:"what it waits for, or why it is not as it should be"`

	Active   string          `json:"active"`
	Content  string          `json:"content,omitempty"`
	Stopped  bool            `json:"stopped,omitempty"`
	Freeze   *release.Freeze `json:"freeze,omitempty"`
	Approves bool            `json:"approves,omitempty" jsonschema:"it has rules of approval"`
	Strategy string          `json:"strategy"`
	Healthy  bool            `json:"healthy" jsonschema:"its JVM passes the health probe and the self-check"`
	Problem  string          `json:"problem,omitempty"`
	Platform string          `json:"platform" jsonschema:"one digest for that whole layer"`
	Jars     []FleetJar      `json:"jars" jsonschema:"of the domain and the business layer"`
	Drift    []Drift         `json:"drift"`

	Rollout  string       `json:"rollout,omitempty"`
	Attempt  int          `json:"attempt,omitempty"`
	Step     Step         `json:"step,omitempty"`
	Error    *fault.Error `json:"error,omitempty"`
	Prepared Prepared     `json:"prepared,omitzero"`
	Traffic  *Traffic     `json:"traffic,omitempty"`
}

// Prepared is what a host has made of a rollout's change, by content digests.
type Prepared struct {
	Content     string `json:"content"`
	Base        string `json:"base,omitempty"`
	BaseRelease string `json:"base_release,omitempty"`
	Published   bool   `json:"published,omitempty"`
}

// Traffic is what a host has answered since a canary began.
type Traffic struct {
	release.Figures
	Over bool `json:"over,omitempty" jsonschema:"the canary's time has passed"`
}

// Down reports an unhealthy JVM that is oodrel's to keep up; under swap it is not.
func (h FleetHost) Down() bool { return !h.Healthy && !config.Strategy(h.Strategy).LeavesJVM() }

// Drift is a jar that a host does not have as the fleet wants it.
type Drift struct {
	Jar string `json:"jar"`
	Why string `json:"why"`
}

// FleetOutput is a fleet at a glance.
type FleetOutput struct {
	OK      bool        `json:"ok" jsonschema:"no host is silent, has drifted or is down, and no rollout is halted"`
	App     string      `json:"app"`
	Hosts   []FleetHost `json:"hosts"`
	Rollout *Rollout    `json:"rollout,omitempty"`
}

// Key is what versions of one jar have in common.
func (j FleetJar) Key() string {
	if variant := j.Variant(j.Name); variant != "" && j.SHA256 != "" {
		return j.Artifact + "-" + variant
	}
	return j.Artifact
}
