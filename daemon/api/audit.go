package api

import (
	"time"

	"oodrel/daemon/config"
	"oodrel/internal/fault"
	"oodrel/release"
)

// These operations tell what has happened.
var (
	Audit         = declare[AuditInput, AuditOutput](get, "audit/list", "List the last changes and refusals that match, oldest first.", config.Read)
	AuditVerify   = declare[AuditVerifyInput, AuditVerifyOutput](get, "audit/verify", "Check the audit log's chain of hashes, and give its head.", config.Read).needs(WholeHost)
	ReleaseReport = declare[ReportInput, ReportOutput](get, "release/report", "Report on one release: changes, gate, approvals, self-check and history.", config.Read)
	Webhooks      = declare[struct{}, WebhooksOutput](get, "webhook/list", "List the webhooks, with what each has yet to deliver.", config.Read).needs(WholeHost)
	WebhookPing   = declare[PingInput, PingOutput](post, "webhook/ping", "Send a test event to a webhook, once.", config.Operate).needs(WholeHost)
)

// Audited is an input that tells the audit log what its call is about. A read is recorded only with such an input.
type Audited interface{ Subject() Subject }

// Subject names what a call is about, and holds none of its content.
type Subject struct {
	Release, Workspace, Path string
	// Note is the entry's message, unless the call has failed.
	Note string
}

// AuditEntry is one change or refusal.
type AuditEntry struct {
	Hash      string            `json:"hash,omitempty" jsonschema:"SHA-256 of the rest of its line, which holds the hash of the entry before"`
	Seq       int64             `json:"seq,omitempty" jsonschema:"its place in the log, from 1"`
	Time      time.Time         `json:"time" jsonschema:"when it ended"`
	App       string            `json:"app,omitempty"`
	Actor     string            `json:"actor"`
	Origin    string            `json:"origin,omitempty" jsonschema:"an IP address, socket, or command if no daemon ran"`
	Action    release.Action    `json:"action"`
	Outcome   release.Outcome   `json:"outcome"`
	Code      string            `json:"code,omitempty" jsonschema:"the error's code"`
	Message   string            `json:"message,omitempty"`
	Route     string            `json:"route,omitempty" jsonschema:"what was called, if the call became no operation"`
	Operation string            `json:"operation,omitempty" jsonschema:"the id of the operation or the build job"`
	Release   string            `json:"release,omitempty"`
	From      string            `json:"from,omitempty" jsonschema:"the release that was active before"`
	Active    string            `json:"active,omitempty" jsonschema:"the release that was active afterwards"`
	Workspace string            `json:"workspace,omitempty"`
	Path      string            `json:"path,omitempty" jsonschema:"the file that the call was about"`
	Meta      map[string]string `json:"meta,omitempty"`
	Allowed   []string          `json:"allowed,omitempty"`
	Reason    string            `json:"reason,omitempty"`
	Changes   []AuditChange     `json:"changes,omitempty" jsonschema:"the first 20 changes"`
	Omitted   int               `json:"changes_omitted,omitempty"`
	Pruned    []string          `json:"pruned,omitempty"`
	Findings  []fault.Finding   `json:"findings,omitempty" jsonschema:"the first 5 findings that it failed for"`
	Approval  *AuditApproval    `json:"approval,omitempty"`
	DryRun    bool              `json:"dry_run,omitempty" jsonschema:"what was refused would have changed nothing"`
	Count     int               `json:"count,omitempty" jsonschema:"how many calls a summary stands for"`
}

// AuditChange is one changed file.
type AuditChange struct {
	Kind   release.ChangeKind `json:"kind"`
	Path   string             `json:"path"`
	SHA256 string             `json:"sha256" jsonschema:"of the new bytes, or of those that were removed"`
}

// AuditApproval is a request for approval as an operation left it.
type AuditApproval struct {
	ID     string                `json:"id"`
	State  release.ApprovalState `json:"state"`
	Opened bool                  `json:"opened,omitempty" jsonschema:"this operation opened it"`
	Awaits []string              `json:"awaits,omitempty"`
}

// MaxAuditLimit is the most entries in one answer.
const MaxAuditLimit = 5000

// AuditInput selects entries. All of its fields must match.
type AuditInput struct {
	App     string `json:"app,omitempty"`
	Actor   string `json:"actor,omitempty"`
	Action  string `json:"action,omitempty"`
	Outcome string `json:"outcome,omitempty"`
	Release string `json:"release,omitempty" jsonschema:"entries that aim at it, take it out of service or prune it"`
	Since   string `json:"since,omitempty" jsonschema:"at or after this RFC 3339 time"`
	Until   string `json:"until,omitempty" jsonschema:"before this RFC 3339 time"`
	Before  int64  `json:"before,omitempty" jsonschema:"only entries with a lower seq, to page backwards"`
	Limit   int    `json:"limit,omitempty" jsonschema:"only the last so many: 100 if left out, and 5000 at most"`
}

// AuditOutput lists entries, oldest first.
type AuditOutput struct {
	Entries  []AuditEntry    `json:"entries"`
	More     bool            `json:"more" jsonschema:"earlier entries match too"`
	Findings []fault.Finding `json:"findings" jsonschema:"why the list may not be whole"`
}

// AuditVerifyInput may hold a head that was kept elsewhere.
type AuditVerifyInput struct {
	Head string `json:"head,omitempty" jsonschema:"an earlier answer's head, which the log must still hold"`
}

// AuditVerifyOutput is the result of reading the whole log.
type AuditVerifyOutput struct {
	OK       bool            `json:"ok"`
	Entries  int64           `json:"entries" jsonschema:"how many are intact, from the first"`
	Head     string          `json:"head" jsonschema:"SEQ:HASH of the last entry; empty unless the log is intact and has one"`
	BadEntry int64           `json:"bad_entry,omitempty" jsonschema:"the first that was edited, removed or moved"`
	Findings []fault.Finding `json:"findings"`
}

// ReportInput names a release, which may have been pruned.
type ReportInput struct {
	ShowInput
	Markdown bool `json:"markdown,omitempty" jsonschema:"also give the report as Markdown"`
}

// ReportOutput is what is known of one release.
type ReportOutput struct {
	App          string          `json:"app"`
	Release      Release         `json:"release"`
	Generated    time.Time       `json:"generated"`
	ComparedWith string          `json:"compared_with" jsonschema:"the release that the changes start from; empty for the first"`
	Changes      []FileChange    `json:"changes"`
	Omitted      int             `json:"changes_omitted,omitempty" jsonschema:"changes that are no longer known"`
	Evidence     []Evidence      `json:"evidence,omitempty"`
	Gate         []fault.Finding `json:"gate_findings"`
	Overrides    []ReportWaiver  `json:"overrides"`
	Approvals    []Approval      `json:"approvals"`
	SelfChecks   []ReportCheck   `json:"self_checks" jsonschema:"one for each time that oodrel checked a JVM that had just taken it"`
	Live         *Report         `json:"live,omitempty" jsonschema:"the self-check now, if it is active"`
	Spring       Spring          `json:"spring,omitzero" jsonschema:"what its jars gave to Spring when a JVM last ran it"`
	Timeline     []AuditEntry    `json:"timeline"`
	Findings     []fault.Finding `json:"findings" jsonschema:"why the report may not be whole"`
	Markdown     string          `json:"markdown,omitempty"`
}

// ReportWaiver is one use of an override.
type ReportWaiver struct {
	Override
	Time  time.Time `json:"time"`
	Actor string    `json:"actor"`
}

// ReportCheck is the self-check that one operation ran.
type ReportCheck struct {
	Time      time.Time       `json:"time" jsonschema:"when the operation ended"`
	Operation string          `json:"operation"`
	Action    release.Action  `json:"action"`
	OK        bool            `json:"ok"`
	Findings  []fault.Finding `json:"findings" jsonschema:"the mismatches, or else the operation's warnings"`
}

// WebhooksOutput lists the configured webhooks.
type WebhooksOutput struct {
	Webhooks []WebhookStatus `json:"webhooks"`
}

// WebhookStatus says how delivery stands.
type WebhookStatus struct {
	Name      string         `json:"name"`
	Events    []config.Event `json:"events"`
	Pending   int            `json:"pending" jsonschema:"events that wait to be delivered"`
	Delivered time.Time      `json:"delivered,omitzero" jsonschema:"when it last took an event"`
	Problem   string         `json:"problem,omitempty" jsonschema:"why the last try failed"`
}

// PingInput names a webhook.
type PingInput struct {
	Name string `json:"name"`
}

// Subject names the webhook in the audit log.
func (in PingInput) Subject() Subject { return Subject{Note: "webhook " + in.Name} }

// PingOutput says that the receiver took the test event.
type PingOutput struct {
	Name    string  `json:"name"`
	Seconds float64 `json:"seconds"`
}
