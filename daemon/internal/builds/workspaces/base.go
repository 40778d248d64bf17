package workspaces

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"oodrel/internal/digest"
	"oodrel/internal/disk"
)

// Listing has the digest of each source by its path. For a link it has the target, after LinkMark.
type Listing map[string]string

// LinkMark begins no digest.
const LinkMark = "-> "

// Base is what a workspace's changes are measured against. The zero value stands for one that oodrel has not seen before.
type Base struct {
	// Taken is when oodrel first saw the Sources, and InService has the digests of each app's jars at that time.
	Taken     time.Time           `json:"taken"`
	Sources   Listing             `json:"sources"`
	InService map[string][]string `json:"in_service"`
	// Pairs has the oldest first.
	Pairs []Pair `json:"pairs,omitempty"`
}

// Pair says which sources a jar stands for.
type Pair struct {
	App      string `json:"app"`
	Artifact string `json:"artifact"`
	// Jar is "" for a module that is to stay out of the application.
	Jar     string  `json:"jar"`
	Sources Listing `json:"sources"`
	// Sent is set for a jar that the workspace has sent, and which may never have gone into service.
	Sent bool `json:"sent,omitempty"`
	// Kept is set if the caller has paired them, though the sources build another jar.
	Kept bool `json:"kept,omitempty"`
}

const maxSentPairs = 16

// Add keeps one pair that was found in service, the latest that were sent, and that of the jar in service.
func (b *Base) Add(pair Pair, inService string) {
	var kept []Pair
	sent := 0
	for _, old := range slices.Backward(b.Pairs) {
		if old.App == pair.App && old.Artifact == pair.Artifact {
			sent++
			if old.Jar == pair.Jar || (!old.Sent && !pair.Sent) || (old.Sent && sent >= maxSentPairs && old.Jar != inService) {
				continue
			}
		}
		kept = append(kept, old)
	}
	slices.Reverse(kept)
	kept = append(kept, pair)
	b.Pairs = kept
}

func (r Records) basePath(workspace string) string {
	return filepath.Join(r.stem(workspace), "base.json")
}

// Base reads a workspace's.
func (r Records) Base(workspace string) (base Base, err error) {
	data, err := os.ReadFile(r.basePath(workspace))
	if errors.Is(err, fs.ErrNotExist) {
		return base, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &base)
	}
	if err != nil {
		return base, fmt.Errorf("%s cannot be read, so what the workspace has changed is not known; delete it to start afresh: %w", r.basePath(workspace), err)
	}
	return base, nil
}

// BaseSaved is quicker than Base. It is zero for a workspace that has none.
func (r Records) BaseSaved(workspace string) time.Time {
	info, err := os.Stat(r.basePath(workspace))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// SaveBase replaces it.
func (r Records) SaveBase(workspace string, base Base) error {
	data, err := json.Marshal(base)
	if err != nil {
		return err
	}
	if err := disk.EnsureDirs(disk.Host(), r.stem(workspace), 0o700); err != nil {
		return err
	}
	return disk.ReplaceDurably(disk.Host(), r.basePath(workspace), data, 0o600)
}

// Inherit gives a fork its origin's base, so that it ships what its origin would.
func (r Records) Inherit(origin, fork string) error {
	base, err := r.Base(origin)
	if err != nil || base.Taken.IsZero() {
		return err
	}
	for _, kind := range []string{textsDir, writersDir} {
		from, to := filepath.Join(r.stem(origin), kind), filepath.Join(r.stem(fork), kind)
		entries, _ := os.ReadDir(from) // it has none before the first
		if err := disk.EnsureDirs(disk.Host(), to, 0o700); err != nil {
			return err
		}
		for _, entry := range entries { // each is replaced, and never written in place
			err := os.Link(filepath.Join(from, entry.Name()), filepath.Join(to, entry.Name()))
			if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrExist) {
				return err
			}
		}
	}
	return r.SaveBase(fork, base)
}

// Forget removes all but the record.
func (r Records) Forget(workspace string) error { return os.RemoveAll(r.stem(workspace)) }

// Texts holds sources by their digests, for diffs. One that is lost only makes a diff say so.
type Texts string

const textsDir = "texts"

// Texts returns a workspace's.
func (r Records) Texts(workspace string) Texts {
	return Texts(filepath.Join(r.stem(workspace), textsDir))
}

// Has is quicker than Read.
func (t Texts) Has(sum string) bool {
	_, err := os.Lstat(filepath.Join(string(t), sum))
	return err == nil
}

// Read returns false for one that is not kept.
func (t Texts) Read(sum string) ([]byte, bool) {
	if !digest.Valid(sum) {
		return nil, false
	}
	data, err := os.ReadFile(filepath.Join(string(t), sum))
	return data, err == nil && digest.Bytes(data) == sum
}

// Keep stores one.
func (t Texts) Keep(data []byte) error {
	if err := disk.EnsureDirs(disk.Host(), string(t), 0o700); err != nil {
		return err
	}
	return disk.Replace(disk.Host(), filepath.Join(string(t), digest.Bytes(data)), data, 0o600)
}

// Tidy removes the texts that the base does not name.
func (t Texts) Tidy(base Base) error {
	needed := map[string]bool{}
	for _, pair := range append([]Pair{{Sources: base.Sources}}, base.Pairs...) {
		for sum := range maps.Values(pair.Sources) {
			needed[sum] = true
		}
	}
	entries, _ := os.ReadDir(string(t)) // it has none before the first
	for _, entry := range entries {
		if needed[entry.Name()] {
			continue
		}
		if err := disk.Discard(disk.Host(), filepath.Join(string(t), entry.Name())); err != nil {
			return err
		}
	}
	return nil
}
