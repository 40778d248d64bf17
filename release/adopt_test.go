package release

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/digest"
	"oodrel/internal/fixture"
	"oodrel/loader"
)

const privateSettings = "lib/secret.properties"

// installedSite has real files in its home.
func installedSite(t *testing.T) *site {
	s := newSite(t)
	fixture.WriteFile(t, s.home.Dir+"/finance.jar", jarOf(t, "platform-1"))
	fixture.WriteFile(t, s.home.Dir+"/"+bizPath("tax-1"), jarOf(t, "tax-1"))
	fixture.WriteFile(t, s.home.Dir+"/"+privateSettings, []byte("password=x"))
	require.NoError(t, os.Chmod(s.home.Dir+"/"+privateSettings, 0o600))
	require.NoError(t, os.Mkdir(s.home.Dir+"/lib/domain", 0o755))
	require.NoError(t, os.Mkdir(s.home.Dir+"/lib/empty", 0o750))
	return s
}

// adopt stops short of the record that makes v1 active.
func (s *site) adopt(exchange *Exchange) (Found, []string) {
	intake := s.newIntake()
	defer intake.Close()
	found, err := s.ReadHome(intake, nil, 100, true)
	require.NoError(s.t, err)
	require.NoError(s.t, s.NoteAdopted(found.Adopted))
	info, err := s.Build(Info{ID: "v1"}, found.Manifest, intake)
	require.NoError(s.t, err)
	s.record(Record{Prepared: &info})
	require.NoError(s.t, s.Point(info))
	originals, err := s.TakeHome(exchange)
	require.NoError(s.t, err)
	return found, originals
}

// homeContent has the mode and the digest of each entry, and follows no link.
func (s *site) homeContent() map[string]string {
	content := map[string]string{}
	require.NoError(s.t, filepath.Walk(s.home.Dir, func(path string, info fs.FileInfo, err error) error {
		require.NoError(s.t, err)
		content[path] = info.Mode().String()
		if info.Mode().IsRegular() {
			content[path] += digest.Bytes(fixture.ReadFile(s.t, path))
		}
		return nil
	}))
	return content
}

func TestEjectingGivesBackWhatWasAdopted(t *testing.T) {
	s := installedSite(t)
	before := s.homeContent()
	found, originals := s.adopt(NewExchange(false))
	assert.Empty(t, found.Losses)
	assert.True(t, sameFile(t, s.home.Dir+"/"+bizPath("tax-1"), s.fileOf("v1", "tax-1")))
	private, err := os.Stat(s.home.Dir + "/" + privateSettings)
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o400), private.Mode())
	require.Len(t, originals, 2)
	for _, original := range originals {
		require.NoError(t, os.RemoveAll(original))
	}

	exchange := NewExchange(true)
	require.NoError(t, s.Eject(exchange, s.info("v1"), found.Manifest))
	require.NoError(t, s.FinishEject(exchange))
	assert.Equal(t, before, s.homeContent())
	pointed, err := s.PointedTree()
	require.NoError(t, err)
	assert.Empty(t, pointed)
}

func TestAnExchangeCanBeUndoneTwice(t *testing.T) {
	for _, eject := range []bool{false, true} {
		s, exchange := installedSite(t), NewExchange(eject)
		before := s.homeContent()
		if eject {
			s.adopt(NewExchange(false))
			before = s.homeContent()
			require.NoError(t, s.Eject(exchange, s.info("v1"), s.files("v1")))
		} else {
			s.adopt(exchange)
		}
		require.NotEqual(t, before, s.homeContent())
		for range 2 {
			require.NoError(t, s.UndoExchange(exchange))
			assert.Equal(t, before, s.homeContent(), "eject: %v", eject)
		}
	}
}

func TestAdoptionRefuses(t *testing.T) {
	for name, c := range map[string]struct {
		arrange func(lib string) error
		code    string
	}{
		"a link out of the home": {func(lib string) error { return os.Symlink("../../state/format", lib+"/out") }, "cannot_adopt"},
		"a loop":                 {func(lib string) error { return os.Symlink(".", lib+"/loop") }, "cannot_adopt"},
		"a pipe":                 {func(lib string) error { return syscall.Mkfifo(lib+"/pipe", 0o600) }, "cannot_adopt"},
		"a broken jar":           {func(lib string) error { return os.WriteFile(lib+"/cut.jar", []byte("PK"), 0o600) }, "bad_jar"},
		"no lib":                 {os.RemoveAll, "nothing_to_adopt"},
		"no home":                {func(lib string) error { return os.RemoveAll(filepath.Dir(lib)) }, "no_home"},
	} {
		t.Run(name, func(t *testing.T) {
			s := installedSite(t)
			require.NoError(t, c.arrange(s.home.Dir+"/lib"))
			intake := s.newIntake()
			defer intake.Close()
			_, err := s.ReadHome(intake, nil, 20, true)
			assert.Equal(t, c.code, errorCode(err), err)
		})
	}
}

func TestOnlyAnAbsentLinkIsMadeAgain(t *testing.T) {
	s := taxSite(t, "1")
	_, err := s.PlaceJar(s.info("v1"), s.files("v1"))
	require.NoError(t, err)
	require.NoError(t, os.Remove(s.home.Dir+"/lib"))
	overwrite(t, s.home.Dir+"/finance.jar", "by hand")
	replaced, absent, err := s.InspectHome()
	require.NoError(t, err)
	assert.Len(t, replaced, 1)
	assert.Len(t, absent, 1)

	require.NoError(t, s.LinkHome())
	assert.Equal(t, "tax-1", s.served())
	assert.Equal(t, "home_link_replaced", errorCode(s.Eject(NewExchange(true), s.info("v1"), s.files("v1"))))
	assert.Equal(t, "by hand", string(fixture.ReadFile(t, s.home.Dir+"/finance.jar")))
}

func TestTheHomesCopyOfTheJarIsRenewedAndAHotfixKept(t *testing.T) {
	s := taxSite(t, "1")
	info, manifest := s.info("v1"), s.files("v1")
	_, err := s.PlaceJar(info, manifest)
	require.NoError(t, err)
	placed := s.JarPath(info)
	require.Equal(t, s.home.Dir, filepath.Dir(placed))

	overwrite(t, placed, "hotfix")
	assert.Equal(t, []string{"tree_damaged"}, findingCodes(s.verify().Findings))
	findings, err := s.PlaceJar(info, manifest)
	require.NoError(t, err)
	assert.Equal(t, []string{"tree_rebuilt"}, findingCodes(findings))
	require.NoError(t, s.SweepHomeJars(keeping(1)))
	assert.Equal(t, jarOf(t, "platform-1"), fixture.ReadFile(t, s.home.Dir+"/finance.jar"))
	kept, err := filepath.Glob(s.home.Dir + "/finance.jar.before-oodrel-*")
	require.NoError(t, err)
	require.Len(t, kept, 1)
	assert.Equal(t, "hotfix", string(fixture.ReadFile(t, kept[0])))

	require.NoError(t, s.Point(Info{}))
	require.NoError(t, s.SweepHomeJars(keeping(1, placed)))
	assert.FileExists(t, placed, "a JVM runs from it")
	fixture.WriteFile(t, placed+loader.ClassesSuffix, nil)
	require.NoError(t, s.SweepHomeJars(keeping(1)))
	assert.NoFileExists(t, placed)
	assert.NoFileExists(t, placed+loader.ClassesSuffix)
}
