package server

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"oodrel/release"
)

const (
	formType    = "multipart/form-data; boundary=b"
	openingForm = "--b\r\nContent-Disposition: form-data; name=\"app\"\r\n\r\nfinance\r\n--b\r\nContent-Disposition: form-data; name=\"request\"\r\n\r\n" + openingJSON
	openingJSON = `{"app": "finance", "meta": {"app": "x"}, "release": "v2", "activate": true, "stored": [{"ro`
)

func TestOpeningOfARequestThatIsCutShort(t *testing.T) {
	want := requestStart{App: "finance", Release: "v2", Activate: true}
	assert.Equal(t, want, readStart("", []byte(openingJSON)))
	assert.Equal(t, want, readStart(formType, []byte(openingForm)))
}

func FuzzOpening(f *testing.F) {
	f.Add(formType, []byte(openingForm))
	f.Add("", []byte(`{"release": "../x"}`))
	f.Fuzz(func(t *testing.T, contentType string, first []byte) {
		if id := readStart(contentType, first).Release; id != "" {
			assert.NoError(t, release.CheckID(id))
		}
	})
}
