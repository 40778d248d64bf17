package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"oodrel/internal/codes"
	"oodrel/internal/fault"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const stateBucket, hostsBucket, leasesBucket, jarsBucket = "oodrel_state", "oodrel_hosts", "oodrel_leases", "oodrel_jars"

type buckets struct {
	conn                 *nats.Conn
	js                   jetstream.JetStream
	state, hosts, leases jetstream.KeyValue
	jars                 jetstream.ObjectStore
	leaseTime            time.Duration
}

// replicas goes by the cluster, since one URL may stand for several servers.
func (l *Link) replicas() int {
	switch cfg := l.config.NATS; {
	case cfg.Replicas > 0:
		return cfg.Replicas
	case l.conn.ConnectedClusterName() == "":
		return 1
	case len(cfg.Servers) == 2 && len(l.conn.Servers()) == 2:
		return 2
	}
	return 3
}

// bind makes what is missing, and leaves alone what an administrator has made.
func (l *Link) bind(ctx context.Context) (*buckets, error) {
	ctx, cancel := context.WithTimeout(ctx, callTime)
	defer cancel()
	js, err := jetstream.New(l.conn)
	if err != nil {
		return nil, err
	}
	b, replicas, leaseTime := &buckets{conn: l.conn, js: js}, l.replicas(), max(missedBeats*l.config.Heartbeat, time.Second)
	for bucket, wanted := range map[*jetstream.KeyValue]jetstream.KeyValueConfig{
		&b.state:  {Bucket: stateBucket, Replicas: replicas},
		&b.hosts:  {Bucket: hostsBucket, Replicas: replicas},
		&b.leases: {Bucket: leasesBucket, Replicas: replicas, TTL: leaseTime},
	} {
		*bucket, err = js.KeyValue(ctx, wanted.Bucket)
		if errors.Is(err, jetstream.ErrBucketNotFound) {
			*bucket, err = js.CreateKeyValue(ctx, wanted)
		}
		if err != nil {
			return nil, fmt.Errorf("the bucket %s, with %d replicas: %w", wanted.Bucket, replicas, err)
		}
	}
	b.jars, err = js.ObjectStore(ctx, jarsBucket)
	if errors.Is(err, jetstream.ErrBucketNotFound) {
		b.jars, err = js.CreateObjectStore(ctx, jetstream.ObjectStoreConfig{Bucket: jarsBucket, Replicas: replicas})
	}
	if err != nil {
		return nil, err
	}
	b.leaseTime, err = expireLeases(ctx, js, leaseTime)
	return b, cmp.Or(err, checkLasting(ctx, js))
}

// expireLeases mends a bucket in which a dead conductor's lease would last for long, or for ever.
func expireLeases(ctx context.Context, js jetstream.JetStream, wanted time.Duration) (time.Duration, error) {
	stream, err := js.Stream(ctx, "KV_"+leasesBucket)
	if err != nil {
		return 0, err
	}
	settings := stream.CachedInfo().Config
	if settings.MaxAge > 0 && settings.MaxAge <= max(wanted, 5*time.Minute) {
		return max(settings.MaxAge, time.Second), nil
	}
	settings.MaxAge, settings.Duplicates = wanted, min(settings.Duplicates, wanted)
	if _, err := js.UpdateStream(ctx, settings); err != nil {
		return 0, fmt.Errorf("the bucket %s needs a short TTL, and cannot be given one: %w", leasesBucket, err)
	}
	return wanted, nil
}

// checkLasting refuses a bucket in which the fleet's releases, or a silent host's freeze, would be lost.
func checkLasting(ctx context.Context, js jetstream.JetStream) error {
	for _, name := range []string{"KV_" + stateBucket, "KV_" + hostsBucket, "OBJ_" + jarsBucket} {
		stream, err := js.Stream(ctx, name)
		if err != nil {
			return err
		}
		if age := stream.CachedInfo().Config.MaxAge; age > 0 {
			return fault.New(codes.BadConfig, "the stream %s drops what is older than %s, which the fleet needs", name, age).
				WithHint("run `nats stream edit %s --max-age 0`", name)
		}
		if stream.CachedInfo().Config.Storage == jetstream.MemoryStorage {
			return fault.New(codes.BadConfig, "the stream %s is in memory, so a restart of NATS would lose it", name).
				WithHint("delete it, and oodrel makes it anew in files")
		}
	}
	return nil
}

// fromLeader reads a subject's last message, or none. The client's own reads are direct gets, which any replica answers, however stale.
func (b *buckets) fromLeader(ctx context.Context, stream, subject string) (sequence uint64, data []byte, err error) {
	request, _ := json.Marshal(map[string]string{"last_by_subj": subject}) // strings only
	reply, err := b.conn.RequestWithContext(ctx, "$JS.API.STREAM.MSG.GET."+stream, request)
	if err != nil {
		return 0, nil, err
	}
	var answer struct {
		Error   *jetstream.APIError `json:"error"`
		Message struct {
			Sequence uint64 `json:"seq"`
			Data     []byte `json:"data"`
		} `json:"message"`
	}
	if err := json.Unmarshal(reply.Data, &answer); err != nil {
		return 0, nil, err
	}
	if answer.Error != nil && answer.Error.ErrorCode != jetstream.JSErrCodeMessageNotFound {
		return 0, nil, answer.Error
	}
	return answer.Message.Sequence, answer.Message.Data, nil
}
