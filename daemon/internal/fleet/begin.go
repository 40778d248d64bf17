package fleet

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/releases/upload"
	"oodrel/internal/codes"
	"oodrel/internal/digest"
	"oodrel/internal/fault"
	"oodrel/loader"
	"oodrel/release"
)

const (
	maxJars = 100
	// graceTime keeps a jar that is unused only because its rollout is about to begin.
	graceTime = 24 * time.Hour
)

// maySteer is a first look by name. Each host judges the effect.
func maySteer(caller auth.Caller, shipment api.Shipment) error {
	for _, jar := range shipment.Jars {
		// A removal may name no file, so whoever has asked for it is trusted with it.
		if err := caller.MayTouch(cmp.Or(jar.Layer, release.Biz).Dir() + "/" + jar.Name); err != nil && (jar.SHA256 != "" || shipment.Actor != caller.Name) {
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
	r = api.Rollout{Shipment: api.Shipment{Started: now}, Waves: cmp.Or(pace.Waves, defaultWaves), MinHealthy: pace.MinHealthy, Hosts: []string{}}
	r.ID, r.Actor = cmp.Or(id, now.Format("2006.01.02-150405-")+strings.ToLower(rand.Text()[:4])), caller.Name
	if caller.Token != nil {
		r.OnlyLayers, r.OnlyJars = caller.Token.Layers, caller.Token.Jars
	}
	_, err = waveSizes(r.Waves, 1)
	if err == nil && pace.MinHealthy < 0 {
		err = api.BadRequest("min_healthy cannot be negative")
	}
	err = cmp.Or(err, release.CheckID(r.ID))
	if err == nil {
		r.App, err = s.appOf(caller, app)
	}
	return r, err
}

// Deploy uploads the jars once, and begins their rollout. It closes the upload.
func (s *Service) Deploy(caller auth.Caller, in api.FleetDeployInput, files *upload.Upload) (api.Rollout, error) {
	r, err := s.describeDeploy(caller, in, files)
	files.Close()
	if err != nil {
		return api.Rollout{}, err
	}
	r, err = s.begin(r, in.Detach, func(now *state, _ *api.Rollout) error {
		if slices.ContainsFunc(now.Undone, func(undone api.Shipment) bool { return undone.ID == r.ID }) {
			return fault.New(codes.IDReused, "the rollout %s was taken back", r.ID).WithHint("a new attempt needs a new id and key")
		}
		return nil
	})
	if r.Phase == api.Succeeded || in.Detach {
		s.pruneJars()
	}
	return r, err
}

func (s *Service) describeDeploy(caller auth.Caller, in api.FleetDeployInput, files *upload.Upload) (api.Rollout, error) {
	r, err := s.newRollout(caller, in.App, in.Release, in.Pace)
	if err == nil {
		err = s.releases.CheckPrepare(auth.Caller{}, api.PrepareInput{
			Change: api.Change{Meta: in.Meta}, Override: in.Override, Trial: api.Trial{Bake: in.Bake}, Activate: true,
		})
	}
	if err == nil {
		r.Select, err = cleanSelector(in.Select)
	}
	if err == nil && slices.Contains(in.Allow, api.AllowStaleBase) {
		err = api.BadRequest("a rollout takes no --allow %s", api.AllowStaleBase).WithHint("leave it out: each host builds on what it has at its turn")
	}
	if err != nil {
		return r, err
	}
	r.Phase, r.Override, r.Meta, r.Bake, r.Irreversible, r.Keep = api.Preparing, in.Override, in.Meta, in.Bake, in.Irreversible, in.Keep || in.Irreversible
	for _, name := range in.Remove {
		identity := loader.Identity{Artifact: name[strings.LastIndexAny(name, ":/")+1:]}
		if loader.IsArchive(name) {
			identity = loader.NameIdentity(identity.Artifact)
		}
		r.Jars = append(r.Jars, api.FleetJar{Identity: loader.Identity{Artifact: identity.Artifact}, Name: name})
	}
	r.LeftOut, err = files.Each(func(role api.Role, file release.File, body io.Reader) error {
		if !role.IsLayer() || len(r.Jars) >= maxJars {
			return api.BadRequest("a rollout takes up to %d single jars, and no tree", maxJars).WithHint("`oodrel copy` takes a whole release to a host")
		}
		jar := api.FleetJar{Identity: file.Identity, Layer: release.Layer(role), Name: file.Name(), SHA256: file.SHA256, Size: file.Size}
		for _, signature := range in.Signatures {
			if signature.Name == jar.Name && len(jar.Signature) < 4 {
				jar.Signature = append(jar.Signature, signature.Text)
			}
		}
		r.Jars = append(r.Jars, jar)
		return s.putJar(jar, body)
	})
	// A jar replaces its other versions anyway, and a removal would mean this one too.
	added := slices.DeleteFunc(slices.Clone(r.Jars), func(jar api.FleetJar) bool { return jar.SHA256 == "" })
	r.Jars = slices.DeleteFunc(r.Jars, func(jar api.FleetJar) bool { return jar.SHA256 == "" && hasKey(added, jar) })
	if err == nil && (len(r.Jars) == 0 || len(r.Jars) > maxJars) {
		err = api.BadRequest("a rollout has 1 to %d jars", maxJars).WithHint("give --biz, --domain, --platform or --remove; with curl, a file is -F biz=@tax.jar")
	}
	return r, err
}

func (s *Service) putJar(jar api.FleetJar, body io.Reader) error {
	ctx, cancel := context.WithTimeout(context.Background(), patience+time.Duration(jar.Size>>20)*time.Second)
	defer cancel()
	b, err := s.link.open(ctx)
	if err != nil {
		return err
	}
	// One that is old could be pruned before the rollout names it.
	info, err := b.jars.GetInfo(ctx, jar.SHA256)
	if errors.Is(err, jetstream.ErrObjectNotFound) {
		_, err = b.jars.Put(ctx, jetstream.ObjectMeta{Name: jar.SHA256, Description: jar.Name}, body)
	} else if err == nil && time.Since(info.ModTime) > graceTime/2 {
		err = b.jars.UpdateMeta(ctx, jar.SHA256, info.ObjectMeta)
	}
	return unreachable(err)
}

// pruneJars only saves room, so the next rollout tries again if it fails.
func (s *Service) pruneJars() {
	_, _ = call(context.Background(), s.link, func(ctx context.Context, b *buckets) (bool, error) {
		objects, err := b.jars.List(ctx)
		objects = slices.DeleteFunc(objects, func(object *jetstream.ObjectInfo) bool { return time.Since(object.ModTime) < graceTime })
		if err != nil || len(objects) == 0 {
			return false, err
		}
		watcher, err := b.state.WatchAll(ctx)
		if err != nil {
			return false, err
		}
		defer stopWatching(watcher)
		var records string
		for entry := range watcher.Updates() {
			if entry != nil {
				records += string(entry.Value())
				continue
			}
			for _, object := range objects {
				if !strings.Contains(records, object.Name) {
					err = errors.Join(err, b.jars.Delete(ctx, object.Name))
				}
			}
			break
		}
		return true, err
	})
}

// Rollback takes back the last rollout that has succeeded, or one jar of the last that had it.
func (s *Service) Rollback(caller auth.Caller, in api.FleetRollbackInput) (api.Rollout, error) {
	r, err := s.newRollout(caller, in.App, "", in.Pace)
	selector, selectorErr := cleanSelector(in.Select)
	if err = cmp.Or(err, selectorErr, api.CheckAllow(in.Allow)); err != nil {
		return api.Rollout{}, err
	}
	r.Phase, r.Override = api.TakingBack, in.Override
	return s.begin(r, in.Detach, func(now *state, r *api.Rollout) error {
		for i, shipped := range slices.Backward(now.Shipped) {
			if selector != "" && shipped.Select != selector {
				continue
			}
			r.Undoes, r.Select, r.Jars = shipped.ID, shipped.Select, slices.DeleteFunc(slices.Clone(shipped.Jars), func(jar api.FleetJar) bool {
				return in.Jar != "" && !slices.Contains([]string{jar.Name, jar.Key(), jar.Group + ":" + jar.Artifact}, in.Jar)
			})
			for _, later := range now.Shipped[i+1:] {
				if mayOverlap(later.Select, r.Select) && slices.ContainsFunc(r.Jars, func(jar api.FleetJar) bool { return hasKey(later.Jars, jar) }) {
					return fault.New(codes.Superseded, "%s has since replaced a jar of %s, perhaps on the same hosts", later.ID, shipped.ID).WithHint("take that back first")
				}
			}
			if len(r.Jars) > 0 && shipped.Irreversible && !slices.Contains(in.Allow, api.AllowIrreversible) {
				return fault.New(codes.Irreversible, "%s is marked irreversible", shipped.ID).
					WithHint("ship a fix; or if the earlier jars can run on today's data, add --allow %s", api.AllowIrreversible)
			} else if len(r.Jars) > 0 {
				return maySteer(caller, api.Shipment{Actor: shipped.Actor, Jars: r.Jars})
			}
		}
		return fault.New(codes.NothingEarlier, "no rollout is left to take back%s", strings.TrimSuffix(" for "+strings.TrimSpace(in.Jar+" "+selector), " for ")).
			WithHint("`oodrel rollback` works on each host")
	})
}

// begin writes the rollout, unless another is open or this one has been seen before.
func (s *Service) begin(r api.Rollout, detach bool, complete func(*state, *api.Rollout) error) (api.Rollout, error) {
	hosts, err := s.link.reports(context.Background(), r.App)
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
			return false, fault.New(codes.Busy, "%s has a rollout by %s since %s: %s", r.App, other.Actor, other.Started.Format(time.RFC3339), other.Message).
				WithHint("wait for it with `oodrel fleet follow`, or end it with `oodrel fleet abort`")
		}
		if err := complete(now, &r); err != nil {
			return false, err
		}
		now.Left, now.Rollout = now.left(), &r
		return true, enlist(&r, hosts)
	})
	if err != nil {
		return api.Rollout{}, err
	}
	r.Revision = now.revision
	if detach {
		return r, nil
	}
	return s.await(r)
}

// repeats puts the earlier rollout of the same id in this one's place.
func (s state) repeats(r *api.Rollout) (bool, error) {
	var earlier api.Rollout
	if i := slices.IndexFunc(s.Shipped, func(shipped api.Shipment) bool { return shipped.ID == r.ID }); s.Rollout != nil && s.Rollout.ID == r.ID {
		earlier = *s.Rollout
	} else if i >= 0 {
		earlier = api.Rollout{
			Shipment: s.Shipped[i], App: r.App, Phase: api.Succeeded, Finished: r.Started, Hosts: []string{}, Message: r.ID + " was rolled out before",
		}
	} else {
		return false, nil
	}
	sameJar := func(a, b api.FleetJar) bool { return a.Name == b.Name && a.SHA256 == b.SHA256 }
	if (r.Phase == api.TakingBack) != (earlier.Undoes != "") ||
		(earlier.Undoes == "" && (earlier.Select != r.Select || !slices.EqualFunc(earlier.Jars, r.Jars, sameJar))) {
		return false, fault.New(codes.IDReused, "%s already names another rollout, by %s", r.ID, earlier.Actor).WithHint("take a new id and key, or leave them out")
	}
	*r = earlier
	return true, nil
}

func enlist(r *api.Rollout, hosts []api.FleetHost) error {
	healthy := 0
	for _, host := range hosts {
		switch {
		case !selects(r.Select, labelsOf(host.Name, host.Labels)):
		case host.Silent:
			r.Away = append(r.Away, host.Name)
		default:
			r.Hosts = append(r.Hosts, host.Name)
			if host.Healthy {
				healthy++
			}
		}
	}
	slices.Sort(r.Hosts)
	switch {
	case len(r.Hosts) == 0 && r.Undoes == "": // hosts that are gone must not bar the way back
		return fault.New(codes.NoHosts, "no host that reports %s has the labels [%s]", r.App, r.Select).
			WithHint("`oodrel fleet status` lists the hosts and their labels")
	case r.Undoes == "" && r.MinHealthy > 0 && (healthy < r.MinHealthy || r.MinHealthy >= len(r.Hosts)):
		return tooFewHealthy(r.MinHealthy, healthy)
	}
	return nil
}
