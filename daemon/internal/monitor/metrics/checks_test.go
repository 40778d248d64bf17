package metrics

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fault"
	"oodrel/loader"
	"oodrel/selfcheck"
)

func entry(layer selfcheck.Layer, artifact, version string) selfcheck.Entry {
	return selfcheck.Entry{Layer: layer, Artifact: artifact, Version: version, State: selfcheck.StateUnchanged}
}

func reportOf(classPath ...selfcheck.Entry) selfcheck.Report {
	return selfcheck.Report{
		OK: true, PID: 7, Release: "v1", CheckedAt: time.UnixMilli(1500),
		LoaderPath: selfcheck.LoaderPath{Source: "environment"}, ClassPath: classPath,
	}
}

func checked(classPath ...selfcheck.Entry) *Metrics {
	m := New("1", []string{"finance"})
	m.Check("finance", reportOf(classPath...), false)
	return m
}

func TestAnAppThatWasNeverCheckedIsStaleAndNotOK(t *testing.T) {
	assert.Equal(t, []string{`oodrel_selfcheck_timestamp_seconds{app="finance"} 0`}, scrape(t, New("1", []string{"finance"}), "oodrel_selfcheck"))
}

func TestACheckReplacesTheLastOneOfItsAppAlone(t *testing.T) {
	m := New("1", []string{"finance", "hr"})
	m.Check("hr", reportOf(entry(selfcheck.LayerBiz, "leave", "3")), false)
	report := reportOf(entry(selfcheck.LayerBiz, "tax", "1"))
	deleted := fault.Finding{Code: "jar_deleted", Severity: fault.SeverityError}
	report.Add(deleted, deleted)
	m.Check("finance", report, false)
	assert.Subset(t, scrape(t, m, "oodrel_"), []string{
		`oodrel_selfcheck_ok{app="finance"} 0`,
		`oodrel_selfcheck_findings{app="finance",code="jar_deleted",severity="error"} 2`,
		`oodrel_selfcheck_timestamp_seconds{app="finance"} 1.5`,
		`oodrel_loader_path_source{app="finance",source="environment"} 1`,
		`oodrel_release_info{app="finance",release="v1"} 1`,
	})

	m.Check("finance", reportOf(entry(selfcheck.LayerBiz, "tax", "2")), false)
	assert.Empty(t, scrape(t, m, "oodrel_selfcheck_findings"))
	assert.Equal(t, []string{
		`oodrel_jar_info{app="finance",layer="biz",name="tax",version="2"} 1`,
		`oodrel_jar_info{app="hr",layer="biz",name="leave",version="3"} 1`,
	}, scrape(t, m, "oodrel_jar_info{"))
}

func TestACheckThatCouldNotLookClaimsNothingAboutTheJVM(t *testing.T) {
	m := checked(entry(selfcheck.LayerBiz, "tax", "1"))
	report := selfcheck.Unseen(fault.Finding{Code: "permission_denied", Severity: fault.SeverityError})
	report.PID = 7
	require.Equal(t, loader.SourceNone, report.LoaderPath.Source)
	m.Check("finance", report, false)
	assert.Equal(t, []string{`oodrel_selfcheck_ok{app="finance"} 0`}, scrape(t, m, "oodrel_selfcheck_ok"))
	assert.Empty(t, scrape(t, m, "oodrel_loader_path_source"))
	assert.Empty(t, scrape(t, m, "oodrel_jar_info{"))
}

func TestEachNewJVMCountsOnce(t *testing.T) {
	m := New("1", []string{"finance"})
	for _, pid := range []int{0, 7, 7, 0, 7, 8, 0, 9, 9} {
		m.Check("finance", selfcheck.Report{PID: pid}, false)
	}
	assert.Equal(t, []string{`oodrel_jvm_starts_total{app="finance"} 2`}, scrape(t, m, "oodrel_jvm_starts"))
}

func TestOnlyLoadedDomainAndBizJarsAreListed(t *testing.T) {
	classPath := []selfcheck.Entry{
		entry(selfcheck.LayerPlatform, "commons", "1"),
		entry(selfcheck.LayerDomain, "twice", ""),
		entry(selfcheck.LayerDomain, "twice", ""),
		{Layer: selfcheck.LayerBiz, Artifact: "classes", Dir: true},
	}
	for _, state := range []selfcheck.State{selfcheck.StateAdded, selfcheck.StateSkipped, selfcheck.StateDeleted, selfcheck.StateReplaced} {
		classPath = append(classPath, selfcheck.Entry{Layer: selfcheck.LayerBiz, Artifact: string(state), Version: "1", State: state})
	}
	assert.Equal(t, []string{
		`oodrel_jar_info{app="finance",layer="biz",name="deleted",version="1"} 1`,
		`oodrel_jar_info{app="finance",layer="biz",name="replaced",version="1"} 1`,
		`oodrel_jar_info{app="finance",layer="domain",name="twice",version=""} 1`,
	}, scrape(t, checked(classPath...), "oodrel_jar_info{"))
}

func TestJarSeriesAreBoundedAndKeepTheBizJars(t *testing.T) {
	for total, omitted := range map[int]int{maxJarSeries: 0, maxJarSeries + 1: 1, 5000: 5000 - maxJarSeries} {
		var classPath []selfcheck.Entry
		for i := range total - 1 {
			classPath = append(classPath, entry(selfcheck.LayerDomain, fmt.Sprint("contract", i), "1"))
		}
		m := checked(append(classPath, entry(selfcheck.LayerBiz, "tax", "1"))...)
		assert.Len(t, scrape(t, m, "oodrel_jar_info{"), maxJarSeries)
		assert.Len(t, scrape(t, m, `oodrel_jar_info{app="finance",layer="biz"`), 1)
		assert.Equal(t, []string{fmt.Sprint(`oodrel_jar_info_omitted{app="finance"} `, omitted)}, scrape(t, m, "oodrel_jar_info_omitted"))
	}
}

func TestOddNamesEachStayOneShortLine(t *testing.T) {
	long := strings.Repeat("x", 1<<20)
	var classPath []selfcheck.Entry
	for _, name := range []string{`a"b\`, "\"} 1\nforged 1\n", "caf\xe9", "caf\xe8", long + "1", long + "2"} {
		classPath = append(classPath, entry(selfcheck.LayerBiz, name, name))
	}
	m := checked(classPath...)
	lines := scrape(t, m, "oodrel_jar_info{")
	assert.Len(t, lines, len(classPath))
	assert.Contains(t, lines, `oodrel_jar_info{app="finance",layer="biz",name="a\"b\\",version="a\"b\\"} 1`)
	for _, line := range lines {
		assert.Less(t, len(line), 3*maxLabelBytes)
	}
	assert.Empty(t, scrape(t, m, "forged"))
}

func TestAScrapeNeverSeesHalfACheck(t *testing.T) {
	m := checked(entry(selfcheck.LayerBiz, "tax", "0"))
	var checking sync.WaitGroup
	defer checking.Wait()
	checking.Go(func() {
		for i := range 2000 {
			m.Check("finance", reportOf(entry(selfcheck.LayerBiz, "tax", fmt.Sprint(i))), false)
		}
	})
	for range 50 {
		require.Len(t, scrape(t, m, "oodrel_jar_info{"), 1)
	}
}

func TestWhatJarsGaveIsBoundedAndOnlyWhatIsKnown(t *testing.T) {
	report := reportOf()
	for i := range maxJarSeries + 5 {
		name := fmt.Sprint("tax\n\xff", i)
		report.ClassPath = append(report.ClassPath, entry(selfcheck.LayerBiz, name, "1"))
		report.Spring.Jars = append(report.Spring.Jars, selfcheck.Gave{Layer: selfcheck.LayerBiz, Artifact: name, Beans: []string{"a", "b"}, Jobs: []string{}})
	}
	m := New("1", []string{"finance"})
	m.Check("finance", report, false)
	assert.Len(t, scrape(t, m, `oodrel_jar_gave{app="finance",kind="jobs"`), maxJarSeries)
	assert.Len(t, scrape(t, m, "oodrel_jar_gave{"), 2*maxJarSeries)
	assert.Regexp(t, `kind="beans",layer="biz",name="tax\\\\n.*~\w{8}"} 2$`, scrape(t, m, "oodrel_jar_gave{")[0])
}
