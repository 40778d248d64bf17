package release

import (
	"bytes"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/digest"
	"oodrel/internal/disk"
	"oodrel/internal/disk/disktest"
	"oodrel/internal/fixture"
)

func sameFile(t *testing.T, one, other string) bool {
	first, err := os.Stat(one)
	require.NoError(t, err)
	second, err := os.Stat(other)
	require.NoError(t, err)
	return os.SameFile(first, second)
}

func TestAReleaseReachesTheHomeOnlyThroughThePointer(t *testing.T) {
	s := taxSite(t, "1")
	s.prepare(Info{ID: "v2"}, "tax-2")
	assert.Equal(t, "tax-1", s.served())

	s.activate(Live{Release: "v2"})
	assert.Equal(t, "tax-2", s.served())
	assert.Equal(t, jarOf(t, "tax-2"), fixture.ReadFile(t, s.home.Dir+"/"+bizPath("tax-2")))
	assert.Equal(t, jarOf(t, "platform-1"), fixture.ReadFile(t, s.home.Dir+"/finance.jar"))
	assert.Empty(t, s.InspectPointer(s.info("v2")))
	assert.Equal(t, []string{"pointer_moved"}, findingCodes(s.InspectPointer(s.info("v1"))))

	s.activate(Live{Release: "v1", Back: true})
	assert.Equal(t, "tax-1", s.served())
}

func TestTreesShareIntactFilesButNeverAnObject(t *testing.T) {
	s := newSite(t)
	s.deploy("v1", "hr-1", "pay-1", "tax-1")
	overwrite(t, s.fileOf("v1", "pay-1"), "hotfix")
	s.deploy("v2", "hr-1", "pay-1", "tax-2")
	assert.True(t, sameFile(t, s.fileOf("v1", "hr-1"), s.fileOf("v2", "hr-1")))
	assert.False(t, sameFile(t, s.objectOf("tax-2"), s.fileOf("v2", "tax-2")))
	assert.Equal(t, jarOf(t, "pay-1"), fixture.ReadFile(t, s.fileOf("v2", "pay-1")))
}

func TestAPrelinkedTreeBringsNoFileOfItsOwn(t *testing.T) {
	s := taxSite(t, "1")
	whole := s.files("v1")
	for id, manifest := range map[string]Manifest{"same": whole, "fewer": whole.where(func(f File) bool { return f.Artifact != "commons" })} {
		require.NoError(t, s.Prelink(s.info("v1"), whole))
		info, err := s.Build(Info{ID: id}, manifest, nil)
		require.NoError(t, err)
		assert.Empty(t, s.InspectTree(info, manifest), id)
	}
}

func TestARefusedUploadLeavesNothing(t *testing.T) {
	jar := jarOf(t, "tax-1")
	for code, body := range map[string]io.Reader{
		"bad_jar": bytes.NewReader(jar[:len(jar)-10]),
		"failed":  io.MultiReader(bytes.NewReader(jar), iotest.ErrReader(io.ErrUnexpectedEOF)),
	} {
		s := newSite(t)
		intake := s.newIntake()
		err := intake.Receive(bizPath("tax-1"), body)
		if err == nil {
			_, err = intake.Files()
		}
		assert.Equal(t, code, errorCode(err))
		require.NoError(t, intake.Close())
		for _, dir := range []string{"tmp", "objects"} {
			names, err := listDir(s.store.path(dir))
			require.NoError(t, err)
			assert.Empty(t, names, dir)
		}
	}
}

func TestAFileNamedByDigestMustBeStoredIntact(t *testing.T) {
	s := taxSite(t, "1", "2")
	overwrite(t, s.objectOf("tax-2"), "rot")
	intake := s.newIntake()
	defer intake.Close()
	for sum, code := range map[string]string{s.sum("tax-1"): "", s.sum("tax-2"): "missing_object", s.sum("tax-3"): "missing_object", "../format": "bad_request"} {
		_, err := intake.Stored(bizPath("tax-1"), sum, nil)
		assert.Equal(t, code, errorCode(err), sum)
	}
	lacking, err := s.store.Lacking([]string{s.sum("tax-1"), s.sum("tax-2")})
	require.NoError(t, err)
	assert.Equal(t, []string{s.sum("tax-2")}, lacking)
}

func TestAStateOfAnotherFormatIsRefused(t *testing.T) {
	for format, code := range map[string]string{"1\r\n": "", "2\n": "newer_format", "0": "unknown_format", "ext4": "unknown_format"} {
		dir := t.TempDir()
		overwrite(t, dir+"/format", format)
		_, err := Open(dir, disk.Host(), &digest.Cache{})
		assert.Equal(t, code, errorCode(err), format)
	}
}

func TestABuildThatFailsAtAnyWriteCanBeRepeated(t *testing.T) {
	dir := siteDir(t)
	faulty, err := disktest.New(dir)
	require.NoError(t, err)
	var untilFailure atomic.Int64
	faulty.Before = func(disktest.Call) error {
		if untilFailure.Add(-1) == 0 {
			return syscall.EIO
		}
		return nil
	}
	s := openSite(t, dir, "finance", faulty.FS())
	s.deploy("v1", "tax-1")
	failures := 0
	for call, struck := int64(1), true; struck; call++ {
		untilFailure.Store(call)
		_, err := s.build(Info{ID: "v2"}, "tax-2")
		struck = untilFailure.Swap(0) <= 0
		if err != nil {
			require.ErrorIs(t, err, syscall.EIO)
			failures++
		}
		require.NoError(t, s.Sweep(keeping(1)), call)
		s.collect()
		trees, err := listDir(s.path("releases"))
		require.NoError(t, err)
		require.Equal(t, "v1", strings.Join(trees, " "), call)
	}
	assert.Greater(t, failures, 15)
	s.deploy("v2", "tax-2")
	assert.Empty(t, s.verify().Findings)
}

func TestWhatIsRecordedOutlastsAPowerCut(t *testing.T) {
	dir := siteDir(t)
	followed, err := disktest.New(dir)
	require.NoError(t, err)
	s := openSite(t, dir, "finance", followed.FS())
	s.deploy("v1", "tax-1")
	s.deploy("v2", "tax-2")
	require.NoError(t, followed.PowerCut(disktest.None).Restore())

	after := openSite(t, dir, "finance", unsynced{disk.Host()})
	assert.Equal(t, "v2 v1", after.way())
	assert.Equal(t, "tax-2", after.served())
	assert.NoError(t, after.Doubt())
	assert.Empty(t, after.verify().Findings)
}
