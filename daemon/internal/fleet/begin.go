package fleet

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/releases/upload"
	"oodrel/internal/codes"
	"oodrel/internal/digest"
	"oodrel/internal/fault"
	"oodrel/loader"
	"oodrel/release"
)

const maxJars = 100

// maySteer is a first look by name. Each host judges the effect.
func maySteer(caller auth.Caller, shipment api.Shipment) error {
	// A removal may name no file, and a tree's are not at hand, so whoever has asked for those is trusted with them.
	isOwn := shipment.Actor == caller.Name
	if err := caller.MayTouch(release.AppJar); err != nil && shipment.Files != "" && !isOwn {
		return err
	}
	for _, jar := range shipment.Jars {
		if err := caller.MayTouch(cmp.Or(jar.Layer, release.Biz).Dir() + "/" + jar.Name); err != nil && (jar.SHA256 != "" || !isOwn) {
			return err
		}
	}
	return nil
}

// newRollout names it after the key, if there is one, so that a repeated request finds it.
func (s *Service) newRollout(caller auth.Caller, app, id string, pace api.Pace) (r api.Rollout, err error) {
	now := time.Now().UTC()
	if id == "" && caller.Key != "" {
		id = "fleet-" + digest.Bytes([]byte(caller.Principal() + " " + caller.Key))[:12]
	}
	pace.Waves = cmp.Or(pace.Waves, defaultWaves)
	r = api.Rollout{
		Shipment: api.Shipment{Started: now, Jars: []api.FleetJar{}}, Waves: pace.Waves, MinHealthy: pace.MinHealthy, MaxFailures: pace.MaxFailures, Hosts: []string{},
	}
	r.ID, r.Actor = cmp.Or(id, now.Format("2006.01.02-150405-")+strings.ToLower(rand.Text()[:4])), caller.Name
	if caller.Token != nil {
		r.OnlyLayers, r.OnlyJars = caller.Token.Layers, caller.Token.Jars
	}
	err = cmp.Or(checkPace(pace), release.CheckID(r.ID))
	if err == nil {
		r.App, err = s.appOf(caller, app)
	}
	return r, err
}

// Deploy uploads the files once, and begins their rollout. It closes the upload.
func (s *Service) Deploy(caller auth.Caller, in api.FleetDeployInput, files *upload.Upload) (api.Rollout, error) {
	r, err := s.describeDeploy(caller, in)
	if err == nil {
		err = s.uploadChange(&r, in, files)
	}
	files.Close()
	if err != nil {
		return api.Rollout{}, err
	}
	r, err = s.begin(r, in.Detach, func(now *state, r *api.Rollout) error {
		if slices.ContainsFunc(now.Releases, func(known fleetRelease) bool { return known.ID == r.ID }) {
			return reused(r.ID)
		}
		return nil
	})
	if r.Phase == api.Succeeded || (in.Detach && err == nil) {
		s.link.prune()
	}
	return r, err
}

func (s *Service) describeDeploy(caller auth.Caller, in api.FleetDeployInput) (api.Rollout, error) {
	r, err := s.newRollout(caller, in.App, in.Release, in.Pace)
	if err == nil {
		err = s.releases.CheckPrepare(auth.Caller{}, api.PrepareInput{
			Change: api.Change{Meta: in.Meta}, Override: in.Override, Trial: api.Trial{Bake: in.Bake}, Activate: true,
		})
	}
	if err == nil {
		r.Select, err = cleanSelector(in.Select)
	}
	if err == nil && in.CanaryTime != nil && *in.CanaryTime <= 0 {
		err = api.BadRequest("canary_time must be above 0")
	}
	r.Phase, r.Override, r.Meta, r.Bake, r.CanaryTime = api.Preparing, in.Override, in.Meta, in.Bake, in.CanaryTime
	r.Irreversible, r.Keep = in.Irreversible, in.Keep || in.Irreversible
	for _, name := range in.Remove {
		identity := loader.Identity{Artifact: name[strings.LastIndexAny(name, ":/")+1:]}
		if loader.IsArchive(name) {
			identity = loader.NameIdentity(identity.Artifact)
		}
		r.Jars = append(r.Jars, api.FleetJar{Identity: loader.Identity{Artifact: identity.Artifact}, Name: name})
	}
	return r, err
}

func (s *Service) uploadChange(r *api.Rollout, in api.FleetDeployInput, files *upload.Upload) (err error) {
	ctx, others := context.Background(), change{Signatures: in.Signatures}
	r.LeftOut, err = files.Each(func(role api.Role, name string, file release.File, body io.Reader) error {
		if !role.IsLayer() {
			others.Files = append(others.Files, sentFile{api.StoredFile{Role: role, Name: name, SHA256: file.SHA256}, file.Size})
		} else {
			jar := api.FleetJar{Identity: file.Identity, Layer: release.Layer(role), Name: name, SHA256: file.SHA256, Size: file.Size}
			others.Signatures = slices.DeleteFunc(slices.Clone(others.Signatures), func(signature api.Signature) bool {
				if signature.Name == name && len(jar.Signature) < 4 {
					jar.Signature = append(jar.Signature, signature.Text)
				}
				return signature.Name == name
			})
			r.Jars = append(r.Jars, jar)
		}
		if len(r.Jars) > maxJars {
			return nil
		}
		return s.link.putObject(ctx, file.SHA256, file.Size, func(to io.Writer) error {
			_, err := io.Copy(to, body)
			return err
		})
	})
	switch {
	case err != nil:
		return err
	case len(r.Jars) > maxJars:
		return api.BadRequest("a rollout has up to %d single jars", maxJars).WithHint("send a whole tree, with --dir")
	case len(r.Jars)+len(others.Files) == 0 && !in.Allows(api.AllowStaleBase):
		return api.BadRequest("the request names no jar").
			WithHint("give --boot-jar, --biz, --domain, --platform, --file, --remove or --dir; with curl, a file is -F biz=@tax.jar")
	case len(others.Files) == 0:
		return nil
	}
	r.Files = others.name()
	return s.link.putDocument(ctx, r.Files, others)
}

// begin writes the rollout, unless another is open or this one has been seen before.
func (s *Service) begin(r api.Rollout, detach bool, complete func(*state, *api.Rollout) error) (api.Rollout, error) {
	hosts, began, err := s.link.reports(context.Background(), r.App)
	if err != nil {
		return api.Rollout{}, err
	}
	asked := r
	now, err := s.link.update(context.Background(), r.App, func(now *state) (bool, error) {
		r = asked
		if repeated, err := now.repeats(&r); repeated || err != nil {
			return false, err
		}
		if other := now.Rollout; other.Open() {
			return false, fault.New(codes.Busy, "%s has a rollout by %s since %s: %s", r.App, other.Actor, other.Started.Format(time.RFC3339), present(*other, hosts).Message).
				WithHint("wait for it with `oodrel fleet follow`, or end it with `oodrel fleet abort`")
		}
		if err := complete(now, &r); err != nil {
			return false, err
		}
		now.Rollout, r.Enlisted = &r, began
		return true, enlist(newRound(&r, hosts))
	})
	if err != nil {
		return api.Rollout{}, err
	}
	r.Revision = now.revision
	switch {
	case now.Rollout.ID != r.ID:
		return r, r.Err()
	case detach:
		return present(r, hosts), r.Err()
	}
	return s.await(r)
}

// requestOf is the same for a repeated request.
func requestOf(r *api.Rollout) string {
	request := fmt.Sprint("rollback ", r.Jar)
	if r.Undoes == "" && (r.Phase != api.TakingBack || r.Attempt > 0) {
		request = r.Select + " " + r.Files
		for _, jar := range r.Jars {
			request += " " + jar.Name + " " + jar.SHA256
		}
	}
	return digest.Bytes([]byte(request))[:16]
}

// repeats puts the earlier rollout of the same id in this one's place.
// The last one is tried again if it was refused, since that has changed nothing.
func (s *state) repeats(r *api.Rollout) (bool, error) {
	if last := s.Rollout; last != nil && last.ID == r.ID && wasRefused(last) && requestOf(last) == requestOf(r) {
		r.Attempt, s.Past = last.Attempt+1, slices.DeleteFunc(s.Past, func(past ended) bool { return past.ID == r.ID })
		return false, nil
	}
	i := slices.IndexFunc(s.Past, func(past ended) bool { return past.ID == r.ID })
	isUndone := slices.ContainsFunc(s.Past, func(past ended) bool { return past.Undoes == r.ID && past.decided() })
	switch {
	case s.Rollout != nil && s.Rollout.ID == r.ID && requestOf(s.Rollout) == requestOf(r):
		*r = *s.Rollout
	case i >= 0 && s.Past[i].Request == requestOf(r) && !isUndone:
		*r = s.Past[i].rollout(r.App)
	case i >= 0 || (s.Rollout != nil && s.Rollout.ID == r.ID):
		return false, reused(r.ID)
	default:
		return false, nil
	}
	return true, nil
}

func wasRefused(r *api.Rollout) bool {
	return r.Phase == api.TakenBack && r.Undoes == "" && r.Reached == 0 && r.Failure != nil && r.Failure.Code != codes.Aborted
}

func reused(id string) error {
	return fault.New(codes.IDReused, "%s already names another rollout, or one that was taken back", id).WithHint("take a new id and key, or leave them out")
}

// enlist refuses what the reports already tell. A silent host's freeze holds too.
func enlist(r round) error {
	r.Selected = len(r.live) + len(r.away)
	if old := r.live.where(func(host entrant) bool { return host.Format != stateFormat }); len(old) > 0 {
		return fault.New(codes.NewerFormat, "%s cannot take part, with another version of oodrel", old).WithHint("upgrade oodrel there")
	}
	if r.Undoes != "" { // hosts that are gone must not bar the way back
		return nil
	}
	silent := r.away.where(func(host entrant) bool { return host.Freeze.InForce() })
	switch {
	case len(r.live) == 0:
		return fault.New(codes.NoHosts, "no host that reports %s has the labels [%s]", r.App, r.Select).
			WithHint("`oodrel fleet status` lists the hosts and their labels")
	case len(silent) > 0:
		return frozen(silent[0])
	case r.MinHealthy > 0 && (r.healthy() < r.MinHealthy || r.MinHealthy >= len(r.live)):
		return tooFewHealthy(r.MinHealthy, r.healthy())
	}
	return nil
}
