package builds

import (
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/daemon/config"
	"oodrel/internal/digest"
	"oodrel/internal/fixture"
	"oodrel/release"
)

// within runs a part of a job's work.
func (w *world) within(part func(*job) error) error {
	_, err := w.submitIn(operator, w.input(), func(j *job) (string, error) { return "", part(j) })
	return err
}

func TestPackageReportsItsJarsAndTheirSource(t *testing.T) {
	w := sandboxed(t)
	w.installJDK()
	jar := w.jar("tax", "2", "tax.txt")
	w.produces(map[string][]byte{"target/tax-2.jar": jar})
	_, sum := w.sums()

	done, err := w.Package(operator, w.input())

	require.NoError(t, err)
	assert.Equal(t, []string{"build", "collect the jars"}, stepsOf(done))
	require.Len(t, done.Jars, 1)
	assert.Equal(t, "target/tax-2.jar", done.Jars[0].Path)
	assert.Equal(t, digest.Bytes(jar), done.Jars[0].SHA256)
	assert.Equal(t, &release.Source{Digest: sum, Workspace: w.dir, Toolchain: "Java 21.0.1, cp -R .gradle/. .", Job: done.ID}, done.Source)
	assert.NoDirExists(t, w.jobsDir()+"/"+done.ID+"/jars")
}

func TestWhichJarsAreFound(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{
		"tax/target/tax.jar", "fee/build/libs/fee.jar", "dist/own.jar", "tax/target/lib/dependency.jar", "node_modules/x/target/x.jar",
		"tax/target/original-tax.jar", "tax/target/tax-sources.jar", "tax/target/tax-javadoc.jar", "tax/target/tax-tests.jar",
		"tax/target/it/sample/target/sample.jar", ".oodrel/forks/a/tax/target/tax.jar",
	} {
		w.write(name, "")
	}
	before, after := time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	for name, c := range map[string]struct {
		began          time.Time
		declared, want []string
		code           string
	}{
		"what the build wrote":         {began: before, want: []string{"fee/build/libs/fee.jar", "tax/target/tax.jar"}},
		"none from an earlier build":   {began: after, code: "no_jars"},
		"declared ones, however old":   {began: after, declared: []string{"dist/*.jar"}, want: []string{"dist/own.jar"}},
		"a declared by-product":        {began: after, declared: []string{"**/*-tests.jar"}, want: []string{"tax/target/tax-tests.jar"}},
		"a declared one below target":  {began: after, declared: []string{"*/target/lib/*"}, want: []string{"tax/target/lib/dependency.jar"}},
		"none of a fork, by a pattern": {began: after, declared: []string{"**/tax.jar"}, want: []string{"tax/target/tax.jar"}},
	} {
		var found []string
		err := w.within(func(j *job) (err error) {
			j.project.Jars = c.declared
			found, err = j.findJars(c.began)
			return err
		})
		assert.Equal(t, c.code, codeOf(err), name)
		assert.Equal(t, c.want, found, name)
	}
}

func TestOnlyAPlainJarIsCollected(t *testing.T) {
	w := newWorld(t)
	w.write("good.jar", string(w.jar("tax", "2")))
	w.write("text.jar", "no archive")
	w.write("backup.jar", string(w.jar("tax", "2", ".oodrel/backups/Tax.java.oodbak")))
	require.NoError(t, os.Symlink("good.jar", w.dir+"/link.jar"))
	require.NoError(t, syscall.Mkfifo(w.dir+"/pipe.jar", 0o644))
	for name, code := range map[string]string{"good.jar": "", "text.jar": "bad_jar", "backup.jar": "bad_jar", "link.jar": "bad_jar", "pipe.jar": "bad_jar"} {
		err := w.within(func(j *job) error {
			_, err := j.collect(name, 1<<20)
			return err
		})
		assert.Equal(t, code, codeOf(err), name)
	}
}

func TestTheUploadLimitIsForAllJarsTogether(t *testing.T) {
	jar := fixture.Jar(t, "com.example:tax:2")
	w := sandboxed(t, func(cfg *config.Config) { cfg.Limits.Upload = config.Size(2*len(jar) - 1) })
	w.produces(map[string][]byte{"a/target/tax.jar": jar, "b/target/tax.jar": jar})
	assert.Equal(t, "too_large", refusal(w.Package(operator, w.input())))
}
