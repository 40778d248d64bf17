package daemon

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"oodrel/daemon/api"
	"oodrel/daemon/client"
	"oodrel/daemon/config"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
	"oodrel/release/gate"
	"oodrel/release/split"
)

// The proposal's own types are printed as they are.
type (
	// Proposal is where each part of an application would go.
	Proposal = split.Proposal
	// ProposedPart is one row of it.
	ProposedPart = split.Part
)

// Split proposes layers for a fat jar or a tree, with no daemon and no configuration.
func Split(path string, app config.App) (Proposal, error) {
	if err := app.Gate.Check(); err != nil {
		return Proposal{}, err
	}
	files := &loose{home: app.Layout(), paths: map[string]string{}}
	tree := &client.Files{Layout: func() (api.LayoutOutput, error) { return api.LayoutOutput{Jar: app.Jar, LibDir: app.LibDir}, nil }}
	defer tree.Close()
	manifest, err := files.jarOrTree(path, tree)
	if err != nil {
		return Proposal{}, err
	}
	in := gate.Input{
		Target: gate.Tree{Files: manifest, Open: files.open}, Settings: app.Gate.Settings(),
		JDK: func() (gate.JDK, error) { return gate.JDK{}, errors.New("the layers do not depend on the JDK") },
	}
	for _, layer := range release.Layers() {
		in.LoaderPath = append(in.LoaderPath, gate.PathEntry{Path: layer.Dir()})
	}
	survey, err := new(gate.Gate).Survey(in)
	if err != nil {
		return Proposal{}, err
	}
	proposal, err := split.Propose(survey)
	proposal.Findings = tree.Findings()
	return proposal, err
}

func (l *loose) jarOrTree(path string, tree *client.Files) (release.Manifest, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fault.New(codes.BadFile, "%w", err).WithHint("name an executable jar, or a tree")
	}
	if info.IsDir() || !slices.Contains([]string{".jar", ".war"}, strings.ToLower(filepath.Ext(path))) {
		if err := tree.AddTree(api.RoleTree, path); err != nil {
			return nil, err
		}
		return l.apply(nil, tree, nil)
	}
	if !info.Mode().IsRegular() {
		return nil, fault.New(codes.BadFile, "%s is no regular file", path).WithHint("name an executable jar, or a tree")
	}
	file, err := release.Examine(path, filepath.Base(path))
	file.Path, l.paths[file.SHA256] = release.AppJar, path
	return release.Manifest{file}, err
}
