package bench

import (
	"fmt"
	"os"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"oodrel/internal/fixture"
)

const quickRounds, slowRounds = 41, 7

// The scripts get their directory, the new release's name, and the jar. Each keeps a tree of its
// own as "source", and ends with the new release durable and live.
const (
	flip = `
ln -s "$2" next; mv -T next current; sync .`
	linkScript = `cd "$1"
cp -al "$(readlink current)" "$2"
cp --remove-destination "$3" "$2/lib/biz/"
sync "$2/lib/biz/tax.jar" "$2/lib/biz" "$2/lib/domain" "$2/lib" "$2"` + flip
	rsyncScript = `cd "$1"
cp --remove-destination "$3" source/lib/biz/
rsync -a --fsync --modify-window=-1 --link-dest="$1/current/" source/ "$2/"
sync "$2/lib/biz" "$2/lib/domain" "$2/lib" "$2"` + flip
	ostreeScript = `cd "$1"
cp --remove-destination "$3" overlay/lib/biz/
ostree --repo=repo commit -b app --tree=ref=app --tree=dir=overlay
ostree --repo=repo checkout -U -H --fsync=true app "$2"` + flip
)

func scriptPeer(s *site, tree, script, setUp string) side {
	dir := fixture.PublicDir(s.b)
	shell(s.b, `cd "$1"; cp -a "$2" r0; cp -al r0 source; ln -s r0 current; `+setUp, dir, tree)()
	return func() func() {
		jar := s.nextJar()
		return shell(s.b, script, dir, fmt.Sprint("r", s.versions), jar)
	}
}

func BenchmarkDeployAndRollback(b *testing.B) {
	fixture.Tool(b, "rsync")
	fixture.Tool(b, "ostree")
	tree := bulkyTree(b, 1)
	s := siteWith(b, tree)
	for range 30 { // from here on, releases are pruned as on a host that is in use
		s.deploy()()
	}
	took := medians(quickRounds,
		s.deploy,
		scriptPeer(s, tree, linkScript, ""),
		func() func() { s.deploy()(); return s.timed("rollback") },
		scriptPeer(s, tree, rsyncScript, ""),
		scriptPeer(s, tree, ostreeScript, "mkdir -p overlay/lib/biz; ostree --repo=repo init --mode=bare-user-only; ostree --repo=repo commit -b app --tree=dir=source"),
	)
	ratio("`deploy --biz`", took[0], "the `cp -al` script", took[1], 0)
	ratio("`deploy --biz`", took[0], "`rsync --link-dest`", took[3], 0)
	ratio("`deploy --biz`", took[0], "`ostree`", took[4], 0)
	ratio("`rollback`", took[2], "the `cp -al` script", took[1], 0)
}

func BenchmarkFirstPrepare(b *testing.B) {
	tree, copies := bulkyTree(b, 1), fixture.PublicDir(b)
	var last *site
	took := medians(slowRounds,
		func() func() {
			if last != nil {
				last.daemon.End(syscall.SIGTERM)
				require.NoError(b, os.RemoveAll(last.State))
			}
			last = newSite(b)
			return last.timed("prepare", "v0", "--dir", tree)
		},
		func() func() {
			require.NoError(b, os.RemoveAll(copies+"/copy"))
			return shell(b, `cp -a "$1" "$2"; sync -f "$2"`, tree, copies+"/copy")
		},
		func() func() { return shell(b, `find "$1" -type f -exec sha256sum {} +`, tree) },
	)
	ratio("first `prepare --dir`", took[0], "`cp -a` and sync", took[1], 2.5)
	ratio("first `prepare --dir`", took[0], "`sha256sum`", took[2], 0)
}

func BenchmarkTenTimesTheFiles(b *testing.B) {
	small, large := siteWith(b, bulkyTree(b, 1)), siteWith(b, bulkyTree(b, 10))
	rollback := func(s *site) side { return func() func() { return s.timed("rollback") } }
	took := medians(quickRounds, large.deploy, small.deploy, rollback(large), rollback(small))
	ratio("`deploy`, 10× the files", took[0], "the standard tree", took[1], 10)
	ratio("`rollback`, 10× the files", took[2], "the standard tree", took[3], 10)
}

func BenchmarkLongHistory(b *testing.B) {
	tree := bulkyTree(b, 1)
	young, old := siteWith(b, tree), siteWith(b, tree)
	for range 1000 {
		old.deploy()()
	}
	// Fewer rounds than `keep`, so that the young host never prunes, and the old one always does.
	took := medians(25, old.deploy, young.deploy, old.status, young.status)
	ratio("`deploy` after 1,000 releases", took[0], "a new host", took[1], 1.5)
	ratio("`status` after 1,000 releases", took[2], "a new host", took[3], 1.5)
	old.daemon.End(syscall.SIGTERM)
	young.daemon.End(syscall.SIGTERM)
	took = medians(25, old.status, young.status)
	ratio("`status` after 1,000 releases, daemon down", took[0], "a new host", took[1], 0)
}
