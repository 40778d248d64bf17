package fleet

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"hash"
	"io"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"oodrel/daemon/api"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
)

const (
	// graceTime keeps an object that is unused only because its rollout is about to begin.
	graceTime = 24 * time.Hour
	// maxDocument bounds a listing.
	maxDocument = 32 << 20
)

// putObject calls write only if NATS lacks the object.
func (l *Link) putObject(ctx context.Context, name string, size int64, write func(io.Writer) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience+time.Duration(size>>20)*time.Second)
	defer cancel()
	b, err := l.open(ctx)
	if err != nil {
		return err
	}
	info, err := b.jars.GetInfo(ctx, name)
	if err == nil {
		err = b.checkWhole(ctx, info)
	}
	if err == nil && time.Since(info.ModTime) > graceTime/2 { // else it could be pruned before a record names it
		err = b.jars.UpdateMeta(ctx, name, info.ObjectMeta)
	}
	if !errors.Is(err, jetstream.ErrObjectNotFound) {
		return unreachable(err)
	}
	from, to := io.Pipe()
	written := make(chan error, 1)
	go func() {
		err := write(to)
		written <- err
		to.CloseWithError(err)
	}()
	_, err = b.jars.Put(ctx, jetstream.ObjectMeta{Name: name}, from)
	from.Close()
	if failure := <-written; failure != nil && !errors.Is(failure, io.ErrClosedPipe) {
		return failure
	}
	return unreachable(err)
}

// checkWhole counts the chunks, since an upload that fails late leaves its object listed without them.
func (b *buckets) checkWhole(ctx context.Context, object *jetstream.ObjectInfo) error {
	chunks := "$O." + jarsBucket + ".C." + object.NUID
	stream, err := b.js.Stream(ctx, "OBJ_"+jarsBucket)
	if err != nil {
		return err
	}
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(chunks))
	if err == nil && info.State.Subjects[chunks] != uint64(object.Chunks) {
		return jetstream.ErrObjectNotFound
	}
	return err
}

// getObject gives read up to limit bytes, and returns their digest. A download that has stalled is begun again; one of a megabyte a second is not.
func (l *Link) getObject(ctx context.Context, name, what string, limit int64, read func(io.Reader) error) (sum string, err error) {
	b, err := l.open(ctx)
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, 5*callTime+time.Duration(limit>>20)*time.Second)
	defer cancel()
	object, err := b.jars.Get(ctx, name)
	if errors.Is(err, jetstream.ErrObjectNotFound) && b.lacks(ctx, name) {
		return "", fault.New(codes.MissingObject, "NATS does not have %s", what).
			WithHint("a private file gets there only by a rollout that sends it; else roll out the whole tree again")
	} else if err != nil {
		return "", unreachable(err)
	}
	defer object.Close()
	download := &checkedDownload{from: io.LimitReader(object, limit), hash: sha256.New()}
	err = read(download)
	return hex.EncodeToString(download.hash.Sum(nil)), cmp.Or(unreachable(download.err), err)
}

// lacks asks the leader, since a replica may only be late.
func (b *buckets) lacks(ctx context.Context, name string) bool {
	_, value, err := b.fromLeader(ctx, "OBJ_"+jarsBucket, "$O."+jarsBucket+".M."+base64.URLEncoding.EncodeToString([]byte(name)))
	var info jetstream.ObjectInfo
	return err == nil && (json.Unmarshal(value, &info) != nil || info.Deleted)
}

// checkedDownload tells a fault of NATS, which passes, from one of the file.
type checkedDownload struct {
	hash hash.Hash
	from io.Reader
	err  error
}

func (d *checkedDownload) Read(p []byte) (int, error) {
	n, err := d.from.Read(p)
	d.hash.Write(p[:n])
	if !errors.Is(err, io.EOF) {
		d.err = err
	}
	return n, err
}

func damaged(what string) error {
	return fault.New(codes.ObjectDamaged, "%s has come from NATS with another digest", what).
		WithExit(fault.Failed).WithHint("delete that object from the bucket %s, and roll it out again", jarsBucket)
}

func (l *Link) putDocument(ctx context.Context, name string, document any) error {
	data, _ := json.Marshal(document) // plain fields
	return l.putObject(ctx, name, int64(len(data)), func(to io.Writer) error {
		_, err := io.Copy(to, bytes.NewReader(data))
		return err
	})
}

func (l *Link) getDocument(ctx context.Context, name string, document any) error {
	var data []byte
	_, err := l.getObject(ctx, name, name, maxDocument, func(from io.Reader) (err error) {
		data, err = io.ReadAll(from)
		return err
	})
	if err == nil && json.Unmarshal(data, document) != nil {
		return damaged(name)
	}
	return err
}

// prune only saves room, so the next rollout tries again if it fails.
func (l *Link) prune() {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	b, err := l.open(ctx)
	if err != nil {
		return
	}
	objects, err := b.jars.List(ctx)
	objects = slices.DeleteFunc(objects, func(object *jetstream.ObjectInfo) bool { return time.Since(object.ModTime) < graceTime })
	if err != nil || len(objects) == 0 {
		return
	}
	used, err := l.usedObjects(ctx, b)
	for _, object := range objects {
		if err == nil && !used[object.Name] {
			err = b.jars.Delete(ctx, object.Name)
		}
	}
}

func (l *Link) usedObjects(ctx context.Context, b *buckets) (map[string]bool, error) {
	keys, err := b.state.Keys(ctx)
	if err != nil {
		return nil, err
	}
	used := map[string]bool{}
	for _, key := range keys {
		s, err := l.load(ctx, untoken(key))
		if key != quorumKey && err == nil && s.Rollout != nil {
			err = l.noteUsed(ctx, s, used)
		}
		if err != nil {
			return nil, err
		}
	}
	return used, nil
}

func (l *Link) noteUsed(ctx context.Context, s state, used map[string]bool) error {
	for _, shipment := range append(slices.Clone(s.Shipped), s.Rollout.Shipment) {
		for _, jar := range shipment.Jars {
			used[jar.SHA256] = true
		}
	}
	all := slices.Concat(s.Releases, s.Next, s.ByHand)
	if s.Rollout.Open() {
		change, err := l.changeOf(ctx, s.Rollout.Shipment)
		if err != nil {
			return err
		}
		used[s.Rollout.Files] = true
		for _, file := range change.Files {
			used[file.SHA256] = true
		}
		if s.Rollout.Phase == api.Activating {
			all = append(all, releaseOf(s.Rollout))
		}
	}
	for _, next := range all {
		listed, err := l.listing(ctx, next.Content)
		if err != nil {
			return err
		}
		used[listingName(next.Content)] = true
		for _, file := range listed.Files {
			used[file.SHA256] = true
		}
	}
	return nil
}
