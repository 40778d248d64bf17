package release

import (
	"bytes"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"oodrel/internal/digest"
	"oodrel/internal/disk"
	"oodrel/internal/fault"
	"oodrel/internal/fixture"
)

// site is a store with one locked app and its home. Its methods take the steps that the daemon takes.
type site struct {
	*Session
	t *testing.T
	// dir holds state/ and home/.
	dir string
}

// unsynced spares the tests that cut no power the wait for the disk.
type unsynced struct{ disk.FS }

func (unsynced) Sync(string) error { return nil }

func (u unsynced) Inside(root *os.Root) disk.FS { return unsynced{u.FS.Inside(root)} }

func siteDir(t *testing.T) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	require.NoError(t, os.Mkdir(dir+"/home", 0o755))
	return dir
}

// openApp knows only what is on disk, as another process would.
func openApp(t *testing.T, dir, name string, fsys disk.FS) *App {
	store, err := Open(dir+"/state", fsys, &digest.Cache{})
	require.NoError(t, err)
	return store.App(name, Home{Dir: dir + "/home", Jar: "finance.jar", Lib: "lib"})
}

func openSite(t *testing.T, dir, name string, fsys disk.FS) *site {
	session, err := openApp(t, dir, name, fsys).Lock(t.Context(), Holder{Actor: "tester"}, 0)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, session.Unlock()) })
	return &site{session, t, dir}
}

func newSite(t *testing.T) *site { return openSite(t, siteDir(t), "finance", unsynced{disk.Host()}) }

// taxSite has had v1, v2 and so on in service, with tax-1, tax-2 and so on.
func taxSite(t *testing.T, versions ...string) *site {
	s := newSite(t)
	for _, version := range versions {
		s.deploy("v"+version, "tax-"+version)
	}
	return s
}

func (s *site) afresh() *App { return openApp(s.t, s.dir, s.name, s.store.fs) }

// jarOf takes a name such as tax-1.
func jarOf(t *testing.T, name string) []byte {
	artifact, version, _ := strings.Cut(name, "-")
	return fixture.BizJar(t, artifact, version)
}

func bizPath(name string) string { return "lib/biz/" + name + ".jar" }

func (s *site) sum(name string) string { return digest.Bytes(jarOf(s.t, name)) }

func (s *site) objectOf(name string) string { return s.store.objectPath(s.sum(name)) }

func (s *site) fileOf(id, name string) string { return s.TreePath(s.info(id)) + "/" + bizPath(name) }

func (s *site) newIntake() *Intake {
	intake, err := s.store.NewIntake()
	require.NoError(s.t, err)
	return intake
}

// receive takes in the platform and those business jars.
func (s *site) receive(intake *Intake, biz ...string) (Manifest, error) {
	sent := map[string]string{AppJar: "platform-1", "lib/commons-1.jar": "commons-1"}
	for _, name := range biz {
		sent[bizPath(name)] = name
	}
	for treePath, name := range sent {
		if err := intake.Receive(treePath, bytes.NewReader(jarOf(s.t, name))); err != nil {
			return nil, err
		}
	}
	files, err := intake.Files()
	if err != nil {
		return nil, err
	}
	return NewManifest(files)
}

// build stores a release, and does not record it.
func (s *site) build(info Info, biz ...string) (Info, error) {
	intake := s.newIntake()
	defer intake.Close()
	manifest, err := s.receive(intake, biz...)
	if err != nil {
		return info, err
	}
	info.Created = time.Now()
	return s.Build(info, manifest, intake)
}

func (s *site) prepare(info Info, biz ...string) {
	info, err := s.build(info, biz...)
	require.NoError(s.t, err)
	s.record(Record{Prepared: &info})
}

func (s *site) activate(live Live) {
	require.NoError(s.t, s.Point(s.info(live.Release)))
	require.NoError(s.t, s.LinkHome())
	s.record(Record{Live: &live})
}

func (s *site) deploy(id string, biz ...string) {
	s.prepare(Info{ID: id, Base: s.state().Active.ID}, biz...)
	s.activate(Live{Release: id})
}

func (s *site) withdraw(name string) {
	s.record(Record{Withdrawing: &Withdrawing{Digests: []string{s.sum(name)}}})
}

func (s *site) record(record Record) { require.NoError(s.t, s.Record(record)) }

func (s *site) state() Status {
	status, err := s.Status()
	require.NoError(s.t, err)
	return status
}

// way names the active release and the one that a rollback goes to.
func (s *site) way() string {
	status := s.state()
	return strings.TrimSpace(status.Active.ID + " " + status.Previous.ID)
}

func (s *site) info(id string) Info {
	info, known, err := s.Find(id)
	require.NoError(s.t, err)
	require.True(s.t, known, id)
	return info
}

func (s *site) files(id string) Manifest {
	_, manifest, err := s.Release(id)
	require.NoError(s.t, err)
	return manifest
}

// served names the business jars that a launcher would find in the home.
func (s *site) served() string {
	names, err := listDir(s.home.Dir + "/lib/biz")
	require.NoError(s.t, err)
	return strings.ReplaceAll(strings.Join(names, " "), ".jar", "")
}

func (s *site) verify() *Audit {
	audit, err := s.Verify()
	require.NoError(s.t, err)
	return audit
}

func (s *site) collect() {
	_, done, err := s.store.Collect()
	require.NoError(s.t, err)
	require.True(s.t, done)
}

// keptAside returns the bytes of each file in aside/ that has that path.
func (s *site) keptAside(treePath string) (contents []string) {
	paths, err := filepath.Glob(filepath.Join(s.path("aside", "*"), treePath))
	require.NoError(s.t, err)
	for _, kept := range paths {
		contents = append(contents, string(fixture.ReadFile(s.t, kept)))
	}
	return contents
}

// overwrite puts another file in the place of one, which may be read-only.
func overwrite(t *testing.T, path, content string) {
	require.NoError(t, os.RemoveAll(path))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o444))
}

func keeping(count int, inUse ...string) Retention {
	return Retention{Keep: count, InUse: func() ([]string, error) { return inUse, nil }}
}

func bizOf(manifest Manifest) string {
	var names []string
	for _, file := range manifest.where(func(file File) bool { return file.Layer() == Biz }) {
		names = append(names, strings.TrimSuffix(path.Base(file.Path), ".jar"))
	}
	return strings.Join(names, " ")
}

func errorCode(err error) string {
	if err == nil {
		return ""
	}
	return fault.From(err).Code
}

func findingCodes(findings []fault.Finding) (codes []string) {
	for _, finding := range findings {
		codes = append(codes, finding.Code)
	}
	return codes
}
