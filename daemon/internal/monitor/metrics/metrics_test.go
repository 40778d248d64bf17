package metrics

import (
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// scrape returns the lines of /metrics that begin with the prefix.
func scrape(t *testing.T, m *Metrics, prefix string) (lines []string) {
	t.Helper()
	answer := httptest.NewRecorder()
	m.Handler(Everything).ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	require.Equal(t, http.StatusOK, answer.Code, answer.Body.String())
	for line := range strings.Lines(answer.Body.String()) {
		if strings.HasPrefix(line, prefix) {
			lines = append(lines, strings.TrimSuffix(line, "\n"))
		}
	}
	return lines
}

// The descriptions hold every metric, also those that have no series yet.
func TestTheReferenceListsExactlyTheExportedMetrics(t *testing.T) {
	descriptions := make(chan *prometheus.Desc)
	go func() {
		defer close(descriptions)
		New("1", nil).registry.Describe(descriptions)
	}()
	var exported, documented []string
	name := regexp.MustCompile(`fqName: "(\w+)"`)
	for description := range descriptions {
		exported = append(exported, name.FindStringSubmatch(description.String())[1])
	}

	page, err := os.ReadFile("../../../../docs/monitoring.md")
	require.NoError(t, err)
	for _, firstCell := range regexp.MustCompile(`(?m)^\|[^|]*`).FindAllString(string(page), -1) {
		documented = append(documented, regexp.MustCompile(`oodrel_\w+`).FindAllString(firstCell, -1)...)
	}
	require.NotEmpty(t, exported)
	assert.ElementsMatch(t, exported, documented)
}
