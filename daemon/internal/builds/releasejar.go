package builds

import (
	"archive/zip"
	"bytes"
	"cmp"
	"net/url"
	"slices"
	"strings"

	"oodrel/daemon/config"
	"oodrel/daemon/internal/apps"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/loader"
	"oodrel/release"
	"oodrel/sandbox"
)

// ReleaseJar is where a build finds the active release's platform and domain: a jar whose manifest names them, which javac and the JVM follow.
const ReleaseJar = "/.oodrel/release.jar"

// showRelease shows a project that asks for it the release's code. The rest of the tree is configuration, which may be secret.
func (j *job) showRelease(spec *sandbox.Spec) (err error) {
	if !j.project.AgainstRelease {
		return nil
	}
	if j.against.Tree == "" { // all steps of a job see one release
		if j.against, err = j.boundRelease(); err != nil {
			return err
		}
	}
	var jars, shown []string
	for _, file := range j.against.Files {
		if file.Shipped() || file.Layer() == release.Biz || !loader.IsArchive(file.Path) {
			continue
		}
		top, _, _ := strings.Cut(file.Path, "/")
		jars, shown = append(jars, j.against.Tree+"/"+file.Path), append(shown, j.against.Tree+"/"+top)
	}
	spec.Tools = append(spec.Tools, slices.Compact(shown)...)
	spec.Files[ReleaseJar], err = classPathJar(jars)
	return err
}

func (j *job) boundRelease() (apps.Active, error) {
	record, err := j.workspaces().Nearest(j.workspace.Path)
	if err != nil || record.App == "" {
		return apps.Active{}, cmp.Or[error](err, fault.New(codes.NotBound, "%s has against_release, and the workspace is bound to no app", config.ProjectFile).
			WithHint("run `oodrel workspace bind %s`", j.workspace.Path))
	}
	return j.releases.Active(j.Caller, record.App)
}

func classPathJar(jars []string) ([]byte, error) {
	line := "Class-Path:"
	for _, jar := range jars {
		line += " .." + (&url.URL{Path: jar}).EscapedPath() // older compilers take only relative entries
	}
	// A line of a manifest has 72 bytes at most.
	folded := bytes.Join(slices.Collect(slices.Chunk([]byte(line), 70)), []byte("\r\n "))
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	manifest, err := archive.Create("META-INF/MANIFEST.MF")
	if err == nil {
		_, err = manifest.Write([]byte("Manifest-Version: 1.0\r\n" + string(folded) + "\r\n\r\n"))
	}
	err = cmp.Or(err, archive.Close())
	return data.Bytes(), err
}
