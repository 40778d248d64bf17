package doctor

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestVersionsAsHostsGiveThem(t *testing.T) {
	for _, c := range []struct{ says, oldest, code string }{
		{"3.10.0-1160.el7.x86_64\n", oldestKernel, "too_old"},
		{"4.9.0-19-amd64\n", oldestKernel, "too_old"},
		{"4.18.0-553.el8_10.x86_64\n", oldestKernel, ""},
		{"219", oldestSystemd, "too_old"},
		{"239 (239-82.el8)", oldestSystemd, ""},
		{"v245.4-4ubuntu3", oldestSystemd, ""},
		{"", oldestSystemd, "version_unknown"},
	} {
		var result Result
		result.requireVersion("it", c.says, c.oldest, "too_old")
		code := ""
		for _, finding := range result.Findings {
			code += finding.Code
		}
		assert.Equal(t, c.code, code, c.says)
	}
}
