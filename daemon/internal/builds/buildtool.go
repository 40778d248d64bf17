package builds

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"oodrel/daemon/config"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/sandbox"
	"oodrel/sandbox/toolchain"
	"oodrel/sandbox/worker"
)

// wrapperScripts are the programs that a declared command may name for the project's own build tool.
var wrapperScripts = map[string]toolchain.Kind{"./mvnw": toolchain.Maven, "./gradlew": toolchain.Gradle}

// hostFor is findHost with what a workspace needs of it.
func hostFor(cfg config.Sandbox, workspace *sandbox.Workspace) (host, error) {
	h, err := findHost(cfg)
	if err != nil {
		return h, err
	}
	h.kind = toolchain.KindOf(workspace.Root)
	if h.kind == toolchain.Gradle {
		h.mirrors.AddPluginPortal()
	}
	if h.kind != "" {
		h.wrapper, h.badWrapper = toolchain.ReadWrapper(workspace.Root, workspace.Path, h.kind)
	}
	return h, nil
}

// installedTool returns the host's installation that builds the project: with a wrapper, only one of its version.
func (h host) installedTool() (tool toolchain.BuildTool, found bool) {
	tool = toolchain.BuildTool{Kind: h.kind, Home: h.tools.Maven, Version: h.tools.MavenVersion}
	if h.kind == toolchain.Gradle {
		tool.Home, tool.Version = h.tools.Gradle, h.tools.GradleVersion
	}
	if h.wrapper == nil {
		return tool, tool.Home != ""
	}
	for _, other := range append([]toolchain.BuildTool{tool}, h.kind.Installed(h.Tools...)...) {
		if other.Version != "" && other.Version == h.wrapper.Version {
			return other, true
		}
	}
	return toolchain.BuildTool{}, false
}

// requireTool fails if the project has a wrapper that cannot be read, or has none and the host lacks its tool.
func (h host) requireTool() error {
	switch {
	case h.badWrapper != nil || h.wrapper != nil:
		return h.badWrapper
	case h.kind == toolchain.Gradle:
		return h.require(codes.NoGradle)
	}
	return h.require(codes.NoMaven)
}

// buildTool returns the project's Maven or Gradle. Online, it fetches the one that the wrapper names.
func (j *job) buildTool(online bool) (toolchain.BuildTool, error) {
	if err := cmp.Or(j.require(codes.NoJDK), j.requireTool()); err != nil {
		return toolchain.BuildTool{}, err
	}
	if tool, found := j.installedTool(); found {
		return tool, nil
	}
	wrapper := j.wrapper
	tool := toolchain.BuildTool{Kind: j.kind, Home: path.Join(sandbox.HomeDir, wrapper.Dir()), Version: wrapper.Version}
	home, cache := j.ownHomes()
	switch {
	case holds(home, wrapper.Dir()):
		return tool, nil
	case holds(cache, wrapper.Dir()):
		tool.Home = path.Join(cache, wrapper.Dir())
		return tool, nil
	case !online:
		return tool, fault.New(codes.DependenciesMissing, "%s names %s, which this host lacks and which has not been fetched", wrapper.File, wrapper.Name()).
			WithHint("a build has no network; `oodrel sandbox provision %s` fetches it", j.workspace.Path)
	}
	j.Step("fetch %s", wrapper.Name())
	download := toolchain.Download{
		Sources: j.mirrors.Sources(wrapper, sandbox.ProxyPort), SHA256: wrapper.SHA256, Dir: tool.Home, JDK: j.tools.JDK, Port: sandbox.ProxyPort,
	}
	result, err := j.task(worker.Task{Install: &download}, true)
	if err != nil && result.Error != nil {
		err = fault.New(codes.WrapperUnavailable, "%s names %s, which this host lacks and cannot fetch: %.1500s", wrapper.File, wrapper.Name(), result.Error.Message).
			WithHint("%s", wrapperHint(wrapper))
	}
	return tool, err
}

func wrapperHint(wrapper *toolchain.Wrapper) string {
	ways := []string{"point distributionUrl at a mirror of the host's Maven settings"}
	if wrapper.Version != "" {
		ways = slices.Insert(ways, 0, fmt.Sprintf("install %s and list its home in sandbox.tools", wrapper.Name()))
	}
	if name := wrapper.URL.Hostname(); name != "" {
		ways = append(ways, fmt.Sprintf("at the level network, allow %.100q and the hosts that it redirects to in sandbox.policy.allow_hosts", name))
	}
	return strings.Join(ways, "; or ")
}

// holds follows no link out of a home, which is the build's own.
func holds(home, name string) bool {
	root, err := os.OpenRoot(home)
	if err != nil {
		return false
	}
	defer root.Close()
	_, err = root.Stat(name)
	return err == nil
}

// commandFor returns the declared command, or else that of the project's build tool.
func (j *job) commandFor(goal toolchain.Goal, online bool) ([]string, error) {
	name, declared := j.declared(goal)
	switch {
	case declared != nil && (j.wrapper == nil || wrapperScripts[declared[0]] != j.kind):
		return slices.Concat(declared, j.args), nil
	case j.kind == "":
		return nil, fault.New(codes.BadProject, "%s has no pom.xml and no Gradle script, and declares no %s command", j.workspace.Path, name).
			WithHint("write `%s: [PROGRAM, ARGUMENT]` into %s", name, config.ProjectFile)
	case j.level() == config.LevelRead && name != "provision":
		return nil, fault.New(codes.LevelRefused, "%s writes to the workspace, and at the level read it cannot", j.kind).
			WithHint("use the level write; `oodrel compile` works at any")
	}
	tool, err := j.buildTool(online)
	if declared != nil {
		return slices.Concat(tool.Program(online), declared[1:], j.args), err
	}
	return tool.Command(goal, online, j.args), err
}
