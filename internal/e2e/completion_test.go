package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"oodrel/internal/fault"
	"oodrel/internal/fixture"
	"oodrel/internal/rig"
)

func TestCompletionOffersEveryVerbAndFlagOfTheHelp(t *testing.T) {
	t.Parallel()
	h := rig.New(t)
	offered := "\n" + h.OK("__complete", "")
	for _, verb := range verbsIn(h.OK("help")) {
		assert.Contains(t, offered, "\n"+verb[1]+"\t")
		flags := "\n" + h.OK("__complete", verb[1], "--")
		_, help, _ := strings.Cut(h.OK("help", verb[1]), "\nFlags")
		for _, flag := range regexp.MustCompile(`(?m)^ {2}(?:-\w,| {3}) (--[\w-]+)`).FindAllStringSubmatch(help, -1) {
			assert.Contains(t, flags, "\n"+flag[1]+"\t", verb[1])
		}
	}
	assert.NoDirExists(t, h.State, "completion changes nothing")
	h.Fails(fault.Usage, "usage", "completion", "csh")
}

const bashCompletion = "/usr/share/bash-completion/bash_completion"

// Each line is typed into a real shell on a terminal, and then run by a stand-in that writes it down.
// The scripts ask the stand-in too, which passes that on.
func TestTabCompletesInRealShells(t *testing.T) {
	t.Parallel()
	typed := [][2]string{
		{"rollb\t", "rollback"},
		{"--json help compl\t", "--json help completion"},
		{"--host http://127.0.0.1:1 service unin\t", "--host http://127.0.0.1:1 service uninstall"},
		{"deploy --dry\t", "deploy --dry-run"},
		{"status --app f\t", "status --app finance"},
		{"status --app=f\t", "status --app=finance"},
		{"logs --channel b\t", "logs --channel build"},
		{"deploy --biz ta\t", "deploy --biz tax 1.jar"},
		{"sandbox status w\tx", "sandbox status work/x"},
		{"fleet dep\t--min\t", "fleet deploy --min-healthy"},
	}
	const standIn = `oodrel() { if [[ $1 == __complete ]]; then command oodrel "$@"; else echo "$*" >> lines; fi; }`
	for shell, setup := range map[string][2]string{
		"bash": {"bash --norc", "source " + bashCompletion + "; source <(oodrel completion bash); " + standIn},
		"zsh":  {"zsh -f", `autoload compinit; compinit -uD; source <(oodrel completion zsh); ` + standIn},
		"fish": {"fish --no-config", `oodrel completion fish | source; ` +
			`function oodrel; if test $argv[1] = __complete; command oodrel $argv; else; echo "$argv" >> lines; end; end`},
	} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			fixture.Tool(t, shell)
			if _, err := os.Stat(bashCompletion); err != nil && shell == "bash" {
				fixture.Missing(t, "the package bash-completion")
			}
			h := rig.New(t)
			for _, name := range []string{"tax 1.jar", "work/pom.xml", "lines"} {
				fixture.WriteFile(t, h.Home+"/"+name, nil)
			}
			if shell != "fish" { // whose script cannot offer directories alone
				fixture.WriteFile(t, h.Home+"/words.txt", nil)
			}
			terminal := exec.Command(fixture.Tool(t, "script"), "-qfc", setup[0], "/dev/null")
			terminal.Dir = h.Home
			terminal.Env = slices.Concat(h.Command().Env, []string{"HOME=" + h.Dir, "TERM=dumb", "PATH=" + filepath.Dir(rig.Binary()) + ":" + os.Getenv("PATH")})
			keys, err := terminal.StdinPipe()
			require.NoError(t, err)
			session := h.Spawn(terminal)
			fmt.Fprintln(keys, setup[1])
			for i, line := range typed {
				fmt.Fprintln(keys, "oodrel "+line[0])
				var lines []string
				fixture.Eventually(t, line[1], func() bool {
					lines = strings.Split(string(fixture.ReadFile(t, h.Home+"/lines")), "\n")
					return len(lines) > i+1
				})
				assert.Equal(t, line[1], lines[i], session.Output())
			}
			fmt.Fprintln(keys, "exit")
			session.Wait()
		})
	}
}
