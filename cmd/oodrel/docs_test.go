package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A command stands at the start of a line, of a code span, or of a CI step.
var writtenCommand = regexp.MustCompile("(?m)(?:^|`|\\$ |sudo |- |run: |sh '|&& )oodrel ([a-z]+)([^`#|&\n]*)")

func TestDocsAndExamplesUseOnlyCommandsAndFlagsThatExist(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*.md")
	require.NoError(t, err)
	var code []string
	for _, page := range append(pages, "../../README.md", "../../README.zh.md") {
		data, err := os.ReadFile(page)
		require.NoError(t, err)
		code = append(code, regexp.MustCompile("(?s)```.*?```|`[^`\n]+`").FindAllString(string(data), -1)...)
	}
	root := rootCommand(&cli{})
	for _, cmd := range allCommands(root) {
		code = append(code, strings.ReplaceAll(cmd.Example, "  oodrel", "oodrel"))
	}
	commands := writtenCommand.FindAllStringSubmatch(strings.Join(code, "\n"), -1)
	require.Greater(t, len(commands), 100)
	for _, command := range commands {
		cmd, _, _ := root.Find(strings.Fields(command[1] + command[2]))
		if !assert.True(t, cmd.HasParent(), command[0]) {
			continue
		}
		own := regexp.MustCompile(` -- |\$\(`).Split(command[2], 2)[0]
		for _, flag := range regexp.MustCompile(`\s--([a-z-]+)`).FindAllStringSubmatch(own, -1) {
			assert.NotNil(t, cmd.Flag(flag[1]), "%s has no --%s", command[0], flag[1])
		}
	}
}

func allCommands(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, sub := range cmd.Commands() {
		all = append(all, allCommands(sub)...)
	}
	return all
}
