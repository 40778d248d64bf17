package inventory

import (
	"archive/zip"
	"encoding/json"
	"net/url"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	cdx "github.com/CycloneDX/cyclonedx-go"
	"github.com/google/jsonschema-go/jsonschema"
	"github.com/package-url/packageurl-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/digest"
	"oodrel/internal/fixture"
	"oodrel/release"
)

// officialSchema reads the schemas that the library's module ships.
func officialSchema(t *testing.T) *jsonschema.Resolved {
	dir, err := exec.Command(fixture.Tool(t, "go"), "list", "-m", "-f", "{{.Dir}}", "github.com/CycloneDX/cyclonedx-go").Output()
	require.NoError(t, err)
	load := func(address *url.URL) (*jsonschema.Schema, error) {
		files, err := filepath.Glob(strings.TrimSpace(string(dir)) + "/schema/" + strings.TrimSuffix(path.Base(address.Path), ".json") + "*.json")
		require.NoError(t, err)
		require.Len(t, files, 1, address)
		var schema jsonschema.Schema
		return &schema, json.Unmarshal(fixture.ReadFile(t, files[0]), &schema)
	}
	schema, err := load(&url.URL{Path: "bom-1.6.schema.json"})
	require.NoError(t, err)
	resolved, err := schema.Resolve(&jsonschema.ResolveOptions{Loader: load})
	require.NoError(t, err)
	return resolved
}

func TestSBOMIsValidAndInventsNothing(t *testing.T) {
	core, plain := fixture.Jar(t, log4j), fixture.Zip(t)
	odd := fixture.Zip(t, entry(recordsDir+"com.例子/税 务/"+recordName, []byte("version=1.0+b 7\n")))
	archives := []Component{
		read("app.jar", zipped(t, zip.Deflate, entry("lib/l.jar", core), entry("lib/l.jar", core), entry("broken.jar", nil), entry("-1.jar", plain))),
		read("lib/税 务-1.0+b 7.jar", odd),
		read("lib/spring-core-6.1.0.jar", plain),
		read("lib/y-2-all.war", fixture.Jar(t, "com.acme:y:2", pom("", log4j))),
		read("lib/long-1.jar", fixture.Zip(t, pom("", "g:long:"+strings.Repeat("1", 2000)))),
	}
	info := release.Info{ID: "v1", Created: time.Unix(1700000000, 0), Content: digest.Bytes(nil)}
	document, err := SBOM("finance", info, archives)
	require.NoError(t, err)

	schema := officialSchema(t)
	validate := func(text string) error {
		var value any
		require.NoError(t, json.Unmarshal([]byte(text), &value))
		return schema.Validate(value)
	}
	require.NoError(t, validate(string(document)))
	require.Error(t, validate(strings.Replace(string(document), digest.Bytes(core), "no digest", 1)), "the schema reaches nested components")

	var bom cdx.BOM
	require.NoError(t, json.Unmarshal(document, &bom))
	byRef := map[string]cdx.Component{}
	var collect func(*[]cdx.Component)
	collect = func(list *[]cdx.Component) {
		for i := 0; list != nil && i < len(*list); i++ {
			require.NotContains(t, byRef, (*list)[i].BOMRef)
			byRef[(*list)[i].BOMRef] = (*list)[i]
			collect((*list)[i].Components)
		}
	}
	collect(bom.Components)
	assert.Len(t, byRef, 10)
	assert.Len(t, *bom.Components, len(archives))

	nested, shaded := byRef["app.jar!/lib/l.jar"], (*byRef["lib/y-2-all.war"].Components)[0]
	assert.Equal(t, "pkg:maven/org.apache.logging.log4j/log4j-core@2.14.1", nested.PackageURL)
	assert.Equal(t, &[]cdx.Hash{{Algorithm: cdx.HashAlgoSHA256, Value: digest.Bytes(core)}}, nested.Hashes)
	assert.Equal(t, nested.PackageURL, shaded.PackageURL)
	assert.Nil(t, shaded.Hashes, "it has no bytes of its own")
	assert.Equal(t, "pkg:maven/com.acme/y@2?classifier=all&type=war", byRef["lib/y-2-all.war"].PackageURL)

	unrecorded := byRef["lib/spring-core-6.1.0.jar"]
	assert.Equal(t, []string{"", "spring-core", "6.1.0", ""}, []string{unrecorded.Group, unrecorded.Name, unrecorded.Version, unrecorded.PackageURL})

	oddURL := byRef["lib/税 务-1.0+b 7.jar"].PackageURL
	assert.Regexp(t, `^[!-~]+$`, oddURL)
	parsed, err := packageurl.FromString(oddURL)
	require.NoError(t, err)
	assert.Equal(t, []string{"com.例子", "税 务", "1.0+b 7"}, []string{parsed.Namespace, parsed.Name, parsed.Version})

	assert.Equal(t, &[]cdx.Composition{{Aggregate: "incomplete", Assemblies: &[]cdx.BOMReference{"app.jar!/broken.jar"}}}, bom.Compositions)
}
