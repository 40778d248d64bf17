package release

import (
	"slices"
	"time"

	"oodrel/internal/fault"
)

// Action is what an operation set out to do.
type Action string

// The actions.
const (
	ActionPrepare   Action = "prepare"
	ActionDeploy    Action = "deploy"
	ActionActivate  Action = "activate"
	ActionRollback  Action = "rollback"
	ActionStart     Action = "start"
	ActionStop      Action = "stop"
	ActionRestart   Action = "restart"
	ActionPrune     Action = "prune"
	ActionRecover   Action = "recover"
	ActionRepair    Action = "repair"
	ActionAdopt     Action = "adopt"
	ActionEject     Action = "eject"
	ActionPromote   Action = "promote"
	ActionCompile   Action = "compile"
	ActionTest      Action = "test"
	ActionPackage   Action = "package"
	ActionProvision Action = "provision"
	ActionDebug     Action = "debug"
	ActionGenerate  Action = "generate"
	ActionSkill     Action = "skill"
	ActionGit       Action = "git"
	ActionAbort     Action = "abort"
	ActionApprove   Action = "approve"
	ActionReject    Action = "reject"
	ActionEscalate  Action = "escalate"
	ActionFreeze    Action = "freeze"
	ActionUnfreeze  Action = "unfreeze"
	ActionPin       Action = "pin"
	ActionUnpin     Action = "unpin"
)

// Outcome is how an operation ended, or that it has not yet.
type Outcome string

// The outcomes.
const (
	OutcomeQueued      Outcome = "queued"
	OutcomeRunning     Outcome = "running"
	OutcomePlanned     Outcome = "planned" // a dry run; never journalled
	OutcomeSucceeded   Outcome = "succeeded"
	OutcomeUnchanged   Outcome = "unchanged"
	OutcomeRefused     Outcome = "refused" // before any change; never journalled
	OutcomeFailed      Outcome = "failed"
	OutcomeRolledBack  Outcome = "rolled_back"
	OutcomeDown        Outcome = "down"
	OutcomeCancelled   Outcome = "cancelled" // only a build job
	OutcomeInterrupted Outcome = "interrupted"
	OutcomeAwaiting    Outcome = "awaiting_approval" // the release is stored, and nothing else has changed
)

// Final reports whether the operation has ended.
func (o Outcome) Final() bool { return o != OutcomeQueued && o != OutcomeRunning }

// Pending reports whether what was asked for is yet to come.
func (o Outcome) Pending() bool { return !o.Final() || o == OutcomeAwaiting }

// Operation is one request that changes an app, as the history and the API show it.
type Operation struct {
	ID       string            `json:"id"`
	App      string            `json:"app"`
	Action   Action            `json:"action"`
	Actor    string            `json:"actor"`
	Outcome  Outcome           `json:"outcome"`
	Message  string            `json:"message,omitempty" jsonschema:"the result in one sentence"`
	Release  string            `json:"release,omitempty" jsonschema:"the release that was prepared or aimed at"`
	From     string            `json:"from,omitempty" jsonschema:"the release that was active before"`
	Active   string            `json:"active,omitempty" jsonschema:"the release that was active afterwards"`
	Started  time.Time         `json:"started"`
	Finished time.Time         `json:"finished,omitzero"`
	Meta     map[string]string `json:"meta,omitempty"`
	Allowed  []string          `json:"allowed,omitempty" jsonschema:"the checks that the caller overrode"`
	Reason   string            `json:"reason,omitempty" jsonschema:"why they were overridden"`
	Key      string            `json:"key,omitempty" jsonschema:"the idempotency key"`
	Changes  []Change          `json:"changes,omitempty" jsonschema:"the first 100 changes"`
	Omitted  int               `json:"changes_omitted,omitempty"`
	Routes   *RouteChanges     `json:"routes,omitempty" jsonschema:"absent unless Spring has listed the routes both before and after"`
	Pruned   []string          `json:"pruned,omitempty"`
	Canary   *CanaryReport     `json:"canary,omitempty"`
	Approval *Approval         `json:"approval,omitempty" jsonschema:"the request that it opened, waits for, decided or went ahead on; if that was left unanswered, as it stands now"`
	Steps    []Step            `json:"steps,omitempty"`
	Findings []fault.Finding   `json:"findings,omitempty"`
	Error    *fault.Error      `json:"error,omitempty"`
}

const maxListedChanges = 100

// SetChanges keeps the record small when a whole platform changes.
func (o *Operation) SetChanges(changes []Change) {
	listed := min(len(changes), maxListedChanges)
	o.Changes, o.Omitted = changes[:listed], len(changes)-listed
}

// Standing is the outcome. Of an operation that awaited approval, it is what has become of its request.
func (o Operation) Standing() string {
	if o.Outcome == OutcomeAwaiting && o.Approval != nil && !o.Approval.Unanswered() {
		return string(o.Approval.State)
	}
	return string(o.Outcome)
}

// Clone returns a copy whose steps and findings are its own.
func (o Operation) Clone() Operation {
	o.Steps, o.Findings = slices.Clone(o.Steps), slices.Clone(o.Findings)
	return o
}

// Step is one stage of an operation.
type Step struct {
	Name    string  `json:"name"`
	Seconds float64 `json:"seconds" jsonschema:"how long it took; 0 while it runs"`
}

// EndStep gives the last step its duration, unless it has one.
func (o *Operation) EndStep(began time.Time) {
	if steps := o.Steps; len(steps) > 0 && steps[len(steps)-1].Seconds == 0 {
		steps[len(steps)-1].Seconds = float64(time.Since(began).Microseconds()+1) / 1e6
	}
}

// Record is one line of the journal. Its effects count from the moment it is durable.
type Record struct {
	// Operation is the operation as it stands: running with an Intent, or ended.
	Operation *Operation `json:"operation,omitempty"`
	// Request tells a repeated request from another one with the same key.
	Request *Request `json:"request,omitempty"`
	Intent  *Intent  `json:"intent,omitempty"`

	Storing  *Storing `json:"storing,omitempty"`
	Prepared *Info    `json:"prepared,omitempty"`
	Rebuilt  *Tree    `json:"rebuilt,omitempty"`
	Live     *Live    `json:"live,omitempty"`
	Failed   string   `json:"failed,omitempty"`
	// Proven names a release that a JVM has just been seen to run in good health.
	Proven string `json:"proven,omitempty"`
	// Ejected says that no release is active any more.
	Ejected bool `json:"ejected,omitempty"`
	// Tracked belongs to the release that is active after this record.
	Tracked *Tracked `json:"tracked,omitempty"`
	// Wanted says whether the application should run from now on, also after a reboot.
	Wanted *bool    `json:"wanted,omitempty"`
	Pruned []string `json:"pruned,omitempty"`
	// Unused holds the objects of the pruned releases. They go once no manifest names them.
	Unused []string `json:"unused,omitempty"`
	// Lost names a release whose files were found to be gone.
	Lost string `json:"lost,omitempty"`

	Approval    *Approval    `json:"approval,omitempty"`
	Freeze      *Freeze      `json:"freeze,omitempty"`
	Pin         *Pin         `json:"pin,omitempty"`
	Withdrawing *Withdrawing `json:"withdrawing,omitempty"`
	// Decision is kept if it came with an idempotency key.
	Decision *Decision `json:"decision,omitempty"`
}

// Storing announces files before they are made. They are abandoned unless a later record keeps them.
type Storing struct {
	Tree    string   `json:"tree"`
	Objects []string `json:"objects,omitempty"`
}

// Intent is what recovery must know about an operation that never ended.
type Intent struct {
	// Stops is set if the operation stops or starts the application.
	Stops bool `json:"stops,omitempty"`
	// Serve is set if recovery must leave the application running.
	Serve bool `json:"serve,omitempty"`
	// Exchange is set if the operation swaps entries of the home directory.
	Exchange *Exchange `json:"exchange,omitempty"`
	// Hot names the strategy of an operation that changes what serves without stopping it.
	Hot string `json:"hot,omitempty"`
	// Strategy names it where neither Hot nor Stops tells which it is.
	Strategy string `json:"strategy,omitempty"`
	// Drains is set if the operation may have taken the host out of its balancer.
	Drains bool   `json:"drains,omitempty"`
	Watch  *Watch `json:"watch,omitempty"`
}

// Proves reports whether the operation sees its release run.
func (i Intent) Proves() bool { return i.Stops || i.Hot != "" }

// Tracked holds the digests of the configuration files that a release went into service with, by path.
type Tracked struct {
	Digests map[string]string `json:"digests"`
}

// Tree names the directory that now holds a release.
type Tree struct {
	Release string `json:"release"`
	Name    string `json:"name"`
}

// Live says that a release went live with success.
type Live struct {
	Release string `json:"release"`
	// Back is set for a rollback: the releases after this one leave the way back.
	Back bool `json:"back,omitempty"`
	// InPlaceOf is set for a release that a rollback has made: that one leaves the way back, with all after it.
	InPlaceOf string `json:"in_place_of,omitempty"`
	// Replaces holds the Keys of the files that leave service.
	Replaces []string `json:"replaces,omitempty"`
}
