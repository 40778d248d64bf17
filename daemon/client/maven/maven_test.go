package maven

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPathsAreNoCoordinates(t *testing.T) {
	for _, path := range []string{"tax.jar", "target/*", `C:\build\tax`, "C:tax.jar", "a:b:c/tax", "tax-12:30:00.jar"} {
		assert.False(t, IsCoordinates(path), path)
	}
}

func TestCoordinatesThatAreRefused(t *testing.T) {
	for says, words := range map[string]string{
		"three or four parts": "a:b a:b:1:c:d",
		"packaging":           "a:b:jar:1 a:b:jar:exec:1",
		"one version":         "a:b:LATEST a:b:RELEASE a:b:[1,2) a:b:(,2] a:b:1.+ a:b:latest.release",
		"has a part":          "-Da:b:1 a::1 a:b:1: a:b:.. a:b:${env.HOME} a:<b>:1 a:b:1@war",
		"too long":            "a:b:" + strings.Repeat("1", maxCoordinatesBytes),
	} {
		for word := range strings.FieldsSeq(words) {
			_, err := Parse(word)
			assert.ErrorContains(t, err, says, word)
		}
	}
}

func TestAFailureShowsOnlyTheHostOfAURL(t *testing.T) {
	for _, url := range []string{"https://ci:secret@nexus:8443/a", "https://ci:se/c@ret)@nexus:8443", "https://nexus:8443/secret/a?token=secret"} {
		err := explain(Coordinates{"a", "b", "1", ""}, "[ERROR] Could not find it in team ("+url+") -> [Help 1]\n[ERROR] more", &exec.ExitError{})
		assert.EqualError(t, err, "a:b:1: Could not find it in team (https://nexus:8443)")
	}
}

func FuzzParse(f *testing.F) {
	f.Add("io.zipkin:zipkin-server:3.5.1:exec")
	f.Add("a_b:c:1.0+build.5-SNAPSHOT")
	f.Fuzz(func(t *testing.T, word string) {
		c, err := Parse(word)
		if err != nil {
			return
		}
		require.Equal(t, word, c.String())
		require.False(t, strings.ContainsAny(word, "<>&$/\\ \n"))
		require.True(t, filepath.IsLocal(c.fileName()))
	})
}
