package fleet

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/auth"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

// Rollback takes every host to the fleet's previous release, or takes one jar back.
func (s *Service) Rollback(caller auth.Caller, in api.FleetRollbackInput) (api.Rollout, error) {
	r, err := s.newRollout(caller, in.App, "", in.Pace)
	selector, selectorErr := cleanSelector(in.Select)
	if err = cmp.Or(err, selectorErr, api.CheckAllow(in.Allow)); err != nil {
		return api.Rollout{}, err
	}
	r.Phase, r.Override, r.Jar = api.TakingBack, in.Override, in.Jar
	return s.begin(r, in.Detach, func(now *state, r *api.Rollout) error {
		plan := retreat{Link: s.link, Rollout: r, caller: caller, all: now.Releases}
		for i, next := range slices.Backward(now.Releases) {
			if (selector != "" && next.Select != selector) || next.First || len(now.Releases.below(i)) == 0 {
				continue
			}
			if now.Next, err = plan.undo(context.Background(), i); err != nil || now.Next != nil {
				return err
			}
		}
		return fault.New(codes.NothingEarlier, "no rollout is left to take back%s", strings.TrimSuffix(" for "+strings.TrimSpace(in.Jar+" "+selector), " for ")).
			WithHint("`oodrel rollback` works on each host")
	})
}

// retreat works out what the fleet's releases are after a rollback.
type retreat struct {
	*Link
	*api.Rollout
	caller auth.Caller
	all    releases
}

// undo returns nil if that release has not changed the jar that is asked for.
func (r retreat) undo(ctx context.Context, i int) (releases, error) {
	undone, below := r.all[i], r.all.below(i)
	after, err := r.listing(ctx, undone.Content)
	before, beforeErr := r.listing(ctx, below[0].Content)
	if err := cmp.Or(err, beforeErr); err != nil {
		return nil, err
	}
	out, in := after.Files, before.Files
	if r.Jar != "" {
		out, in = namedInBoth(r.Jar, after.Files, before.Files)
		if slices.Equal(out, in) {
			return nil, nil
		}
	}
	changes := release.Diff(out, in)
	if err := r.caller.MayChange(changes); err != nil {
		return nil, err
	}
	r.Undoes, r.Select, r.Jars = undone.ID, undone.Select, jarsOf(changes)
	if r.Jar == "" {
		return r.without(i)
	}
	for _, other := range below[1:] {
		listed, err := r.listing(ctx, other.Content)
		if _, has := namedInBoth(r.Jar, after.Files, listed.Files); err != nil || !slices.Equal(has, in) {
			return nil, cmp.Or[error](err, fault.New(codes.Superseded, "before %s, the hosts had different versions of %s", undone.ID, r.Jar).
				WithHint("roll out the one that is wanted"))
		}
	}
	return r.withoutJar(ctx, i, out, in, before)
}

// namedInBoth finds a jar in two releases, also if the name is that of one version.
func namedInBoth(name string, after, before release.Manifest) (out, in release.Manifest) {
	if named := slices.Concat(after.Named(name), before.Named(name)); len(named) > 0 && named[0].Artifact != "" {
		versionsIn := func(files release.Manifest) release.Manifest { return versionsOf(jarOf(named[0]), files) }
		return versionsIn(after), versionsIn(before)
	}
	return after.Named(name), before.Named(name)
}

// versionsOf finds the files that a jar would replace.
func versionsOf(jar api.FleetJar, files release.Manifest) release.Manifest {
	return slices.DeleteFunc(slices.Clone(files), func(file release.File) bool { return file.Artifact == "" || jarOf(file).Key() != jar.Key() })
}

func jarOf(file release.File) api.FleetJar {
	return api.FleetJar{Identity: file.Identity, Layer: file.Layer(), Name: file.Name(), SHA256: file.SHA256}
}

func jarsOf(changes []release.Change) []api.FleetJar {
	jars := []api.FleetJar{}
	for _, change := range changes[:min(len(changes), maxJars)] {
		jars = append(jars, jarOf(change.Files()[0]))
	}
	return jars
}

// without drops a release. One rollout of format 1 has become a release for each group of hosts.
func (r retreat) without(i int) (releases, error) {
	first := i
	for first > 0 && r.all[first-1].ID == r.Undoes && r.all[first-1].Found && len(r.all.below(first-1)) > 0 {
		first--
	}
	r.Select = r.all[first].Select
	for _, later := range r.all[i+1:] {
		if mayOverlap(later.Select, r.Select) {
			return nil, superseded(later, r.Undoes)
		}
	}
	return slices.Delete(slices.Clone(r.all), first, i+1), r.checkReversible(r.all[i])
}

// withoutJar takes the jar out of the later releases too, so that no rollback brings it back.
func (r retreat) withoutJar(ctx context.Context, i int, out, in release.Manifest, before listing) (releases, error) {
	if slices.ContainsFunc(slices.Concat(out, in), release.File.Nested) {
		return nil, fault.New(codes.PartOfBootJar, "%s is part of a boot jar, which changes only as a whole", r.Jar).WithHint("leave out --jar")
	}
	next := slices.Clone(r.all[:i])
	for _, later := range r.all[i:] {
		if !mayOverlap(later.Select, r.Select) {
			next = append(next, later)
			continue
		}
		listed, err := r.listing(ctx, later.Content)
		if err := cmp.Or(err, r.checkReversible(later)); err != nil {
			return nil, err
		}
		if has, _ := namedInBoth(r.Jar, listed.Files, slices.Concat(out, in)); !covers(r.Select, later.Select) || !slices.Equal(has, out) {
			return nil, superseded(later, r.Undoes)
		}
		if listed, err = listed.with(out, in, before); err != nil {
			return nil, err
		}
		later.Content = listed.Files.Content()
		next = append(next, later)
		if !slices.ContainsFunc(next.below(len(next)-1), func(earlier fleetRelease) bool { return earlier.Content != later.Content }) {
			next = next[:len(next)-1] // it had brought nothing else
		} else if err := r.putDocument(ctx, listingName(later.Content), listed); err != nil {
			return nil, err
		}
	}
	return next, nil
}

func superseded(later fleetRelease, id string) error {
	return fault.New(codes.Superseded, "%s has come after %s, perhaps on the same hosts", later.ID, id).WithHint("take that back first")
}

func (r retreat) checkReversible(undone fleetRelease) error {
	if !undone.Irreversible || r.Allows(api.AllowIrreversible) {
		return nil
	}
	return fault.New(codes.Irreversible, "%s is marked irreversible", undone.ID).
		WithHint("ship a fix; or if the earlier jars can run on today's data, add --allow %s", api.AllowIrreversible)
}
