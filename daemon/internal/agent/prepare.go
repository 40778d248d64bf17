package agent

import (
	"cmp"
	"slices"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	parcel "oodrel/daemon/internal/releases/upload"
	"oodrel/internal/fault"
	"oodrel/release"
)

// queueTime is how long a prepare or a deploy waits for its turn unless told otherwise.
const queueTime = 10 * time.Minute

// preparation is a prepare request with its files examined.
type preparation struct {
	Release, From string
	Irreversible  bool
	release.Edit

	activate         bool
	content, follows string
	authors          map[string][]string
	signatures       signatures
	source           *release.Source
	intake           *release.Intake
	ignored          []fault.Finding
	from             sender
	// exact is set where the caller counts on the very bytes that it has sent.
	exact bool
	// reused holds the paths of the jars that were sent, and are stored already from another build.
	reused map[string]bool
}

// byEntries is the request as a job would send it that has built its jars again.
func (p *preparation) byEntries() preparation {
	rebuilt := *p
	rebuilt.Tree, rebuilt.Put = slices.Clone(p.Tree), slices.Clone(p.Put)
	for _, files := range [][]release.File{rebuilt.Tree, rebuilt.Put} {
		for i, file := range files {
			files[i].SHA256, files[i].Size = release.Opener(p.intake.Open).Entries(file), 0
		}
	}
	return rebuilt
}

// jars names what the request has a say on.
func (p *preparation) jars() []string {
	if p.Whole {
		return []string{release.WholeTree}
	}
	names := slices.Clone(p.Remove)
	for _, file := range p.Put {
		names = append(names, cmp.Or(file.Artifact, file.Path))
	}
	if p.NewPlatform {
		names = append(names, "the platform")
	}
	return names
}

func senderOf(caller Caller, upload *Upload, jars []release.File) sender {
	from := sender{
		origin: release.PipelineOf(caller.Principal(), caller.Key).Series,
		chosen: upload.Chosen || (caller.Token == nil && !api.IsGivenKey(caller.Key)),
	}
	if upload.Source != nil {
		from.origin = "workspace " + upload.Source.Workspace
	}
	for _, jar := range jars {
		from.sent = append(from.sent, jar.SHA256)
	}
	return from
}

// Prepare stores a release, and activates it if asked to. It closes the upload.
func (a *Agent) Prepare(caller Caller, in api.PrepareInput, upload *Upload) (release.Operation, error) {
	p, err := a.examine(caller, in, upload)
	if err != nil {
		upload.Close()
		return release.Operation{}, err
	}
	action := release.ActionPrepare
	if in.Activate {
		action = release.ActionDeploy
	}
	return a.submit(order{
		caller: caller, action: action, change: in.Change, particulars: p, sends: p, override: in.Override, trial: in.Trial, wait: queueTime,
		plan: p.plan, cleanup: upload.Close,
	})
}

// CheckPrepare refuses what is wrong with a request, whatever its files.
func CheckPrepare(caller Caller, in api.PrepareInput) error {
	if in.Activate {
		if err := caller.Require(config.Operate); err != nil {
			return err
		}
	} else if in.Trial != (api.Trial{}) {
		return api.BadRequest("a canary and a bake belong to an activation").WithHint("add activate, or give them when you activate the release")
	}
	for _, id := range []string{in.Release, in.Follows} {
		if err := release.CheckID(id); id != "" && err != nil {
			return err
		}
	}
	return order{caller: caller, change: in.Change, override: in.Override, trial: in.Trial}.check()
}

func (a *Agent) examine(caller Caller, in api.PrepareInput, upload *Upload) (*preparation, error) {
	if err := CheckPrepare(caller, in); err != nil {
		return nil, err
	}
	app, err := a.app(caller, in.App)
	if err != nil {
		return nil, err
	}
	items, err := upload.items(app, in.Stored)
	if err != nil {
		return nil, err
	}
	p := &preparation{Release: in.Release, From: in.From, Irreversible: in.Irreversible, activate: in.Activate, intake: upload.intake, source: upload.Source}
	p.content, p.follows, p.authors, p.reused = in.Content, in.Follows, in.Authors, map[string]bool{}
	if p.signatures, err = pairSignatures(in.Signatures, items); err != nil {
		return nil, err
	}
	switch p.Edit, p.ignored, err = parcel.Sort(items, in.Remove, app.config.Jar, upload.intake.Open); {
	case err != nil:
		return nil, err
	case p.Whole && in.From != "":
		return nil, api.BadRequest("a whole tree has no base to start from").WithHint("leave out either --dir or --from")
	case len(items) == 0 && len(in.Remove) == 0 && in.From == "":
		return nil, api.BadRequest("the request names no jar").WithHint("give --biz, --domain, --platform, --remove or --dir; with curl, a file is -F biz=@tax.jar")
	}
	p.from, p.exact = senderOf(caller, upload, p.Put), upload.Chosen || in.Content != "" || len(in.Signatures) > 0
	return p, nil
}

// plan runs under the lock, so a deploy's base is whatever is active when its turn has come.
func (p *preparation) plan(j *job) (plan, error) {
	status, err := j.status()
	if err != nil {
		return plan{}, err
	}
	j.note(p.ignored...)
	d, baseFiles, err := p.compose(j, status.Active)
	if err != nil {
		return plan{}, err
	}
	p.noteReused(j)
	if p.content != "" && p.content != d.manifest.Content() {
		return plan{}, fault.New(fault.Refused, "wrong_content", "the release would have the content %s, not %.64s", d.manifest.Content(), p.content).
			WithHint("compare `oodrel show` on the other host with what was sent; nothing was stored").WithFindings(p.ignored...)
	}
	changes := release.Diff(baseFiles, d.manifest)
	if err := j.caller.mayChange(changes); err != nil {
		return plan{}, err
	}
	arrivals, err := j.arrivals(changes, d)
	if err == nil && !d.exists {
		err = p.checkOrder(j, d, changes, arrivals)
	}
	if err != nil {
		return plan{}, err
	}
	if !d.exists {
		d.judged = new(j.app.gateInput(baseFiles, d.manifest, p.intake))
		d.judged.Removed = p.Remove
		if err := keepAuthors(&d.info, p.authors, changes); err != nil {
			return plan{}, err
		}
	}
	if p.activate {
		return p.planDeploy(j, status, d)
	}
	j.aim(d.info.ID, changes)
	if err := j.checkSignatures(changes, d); err != nil {
		return plan{}, err
	}
	if err := j.passGate(d); err != nil {
		return plan{}, err
	}
	j.noteAhead(d.info.ID, changes)
	j.note(withdrawnAmong(arrivals)...)
	if d.info.Irreversible {
		j.noteFinal(d.info.ID)
	}
	return plan{summary: "prepare " + d.info.ID, run: func() error {
		prepared, err := j.store(d)
		if err != nil {
			return err
		}
		if prepared == nil {
			return j.finish(ending{outcome: release.OutcomeUnchanged, message: d.info.ID + " exists already, with the same content"})
		}
		return j.succeed(release.Record{Prepared: prepared}, "%s is prepared; `%s` puts it into service", d.info.ID, j.command("activate "+d.info.ID))
	}}, nil
}

// checkOrder refuses a new release that would undo what came later than its jars.
func (p *preparation) checkOrder(j *job, d *draft, changes []release.Change, arrivals []arrival) (err error) {
	if err := j.checkPipeline(); err != nil {
		return err
	}
	if p.Whole || p.NewPlatform {
		if err := j.checkDropped(changes, p.Remove); err != nil {
			return err
		}
	}
	d.info.Origin, d.info.PutBack, d.info.Added = p.from.origin, nil, nil
	for _, file := range arrivals {
		if file.over == nil && file.Layer() != release.Biz && slices.Contains(p.from.sent, file.SHA256) {
			d.info.Added = append(d.info.Added, file.Artifact)
		}
	}
	d.info.PutBack, err = j.checkReplaced(d.info, arrivals, p.from)
	return err
}

func (p *preparation) planDeploy(j *job, status release.Status, d *draft) (plan, error) {
	m := move{target: d.info, manifest: d.manifest, draft: d}
	// A repeated CI job names a release that was live before. Unlike `activate`, it does not mean
	// to undo what other teams have shipped since.
	m.target.WentLive = false
	if d.exists && !p.Whole && d.info.WentLive && d.info.ID != status.Active.ID {
		if same, _, err := p.on(j, status.Active); err == nil && same.Content() == status.Active.Content {
			j.aim(d.info.ID, nil)
			if err := j.confirmActive(status); err != nil {
				return plan{}, err
			}
			return alreadySo("%s was deployed before, and the active release %s has its changes", d.info.ID, status.Active.ID)
		}
	}
	m.whole, m.removed, m.from = p.Whole, p.Remove, p.from
	return j.planMove(status, m)
}
