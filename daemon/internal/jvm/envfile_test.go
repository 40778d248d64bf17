package jvm

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEnvFileKeepsEveryCharacterOfAValue(t *testing.T) {
	for content, value := range map[string]string{
		`P=a$HOME\n`:            `a$HOME\n`,
		`P="C:\new\"`:           `C:\new\`,
		`export P='a "b" #c'`:   `a "b" #c`,
		"# note\rP=密码 # note\r": "密码",
	} {
		values, err := parseEnv(content)
		require.NoError(t, err, content)
		assert.Equal(t, map[string]string{"P": value}, values)
	}
}

func TestEnvFileRefusesWhatItWouldMisread(t *testing.T) {
	for _, content := range []string{"P=secret\xb2\xc6", `P="secret\"b\""`, "set P=secret", "secret", `P="secret`} {
		_, err := parseEnv(content)
		require.Error(t, err, content)
		assert.NotContains(t, err.Error(), "secret")
	}
}
