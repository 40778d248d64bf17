package policy

import (
	"io"
	"slices"
	"strings"

	"oodrel/daemon/config"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
	"oodrel/release/properties"
)

// checkShipped refuses configuration that would have no effect, or that no JVM would start with. It quotes none of it.
func checkShipped(p Proposal) error {
	for _, file := range release.Arriving(p.Changes) {
		var err error
		if file.Path == release.JavaOptions {
			err = checkJavaOptions(p)
		} else if file.Shipped() {
			err = checkShippedFile(p, file)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func checkJavaOptions(p Proposal) error {
	if p.App.Config.Run == nil {
		return fault.New(codes.BadJavaOptions, "oodrel does not start this JVM, and so cannot give it options").
			WithHint("ship the file that its start command reads them from, with --file")
	}
	options, err := p.Draft.Opener(p.App).JavaOptions(p.Target.Manifest)
	if err != nil {
		return fault.New(codes.BadJavaOptions, "the file of Java options: %w", err).WithHint("write one option on each line, such as -Xmx2g or --add-opens=…")
	}
	for _, option := range options {
		if name, from := config.OwnOption(option); name != "" {
			return fault.New(codes.BadJavaOptions, "oodrel sets %s itself, from %s", name, from).WithHint("take it out of the file of Java options")
		}
	}
	return nil
}

func checkShippedFile(p Proposal, file release.File) error {
	name := strings.TrimPrefix(file.Path, release.ShippedDir)
	if !p.App.Config.Ships(name) {
		return fault.New(codes.NotShipped, "the release has %s, which is not among the app's shipped_files", name).WithHint("add it to that key on this host")
	}
	if !properties.IsConfiguration(file.Name()) {
		return nil
	}
	opened, err := p.Draft.Opener(p.App)(file)
	if err != nil {
		return err
	}
	defer opened.Close()
	data, err := io.ReadAll(io.LimitReader(opened, properties.MaxBytes+1))
	if err != nil || len(data) > properties.MaxBytes {
		return err // Spring has no such limit
	}
	if _, err := properties.Read(name, data); err != nil {
		return fault.New(codes.BadShippedFile, "Spring could not read %s: %w", name, err).WithHint("correct it, and send it again; nothing was changed")
	}
	return nil
}

// checkKeepsShipped keeps a release from before a file travelled from taking that file out of the home.
func checkKeepsShipped(p Proposal) error {
	adopted, err := p.App.Adopted()
	for _, change := range p.Changes {
		if err != nil || change.To != nil || !change.From.Shipped() {
			continue
		}
		_, wasInHome := adopted.Entries[change.From.Path]
		if name := strings.TrimPrefix(change.From.Path, release.ShippedDir); wasInHome && !namedIn(slices.Concat(p.Target.Removed, p.Removed), *change.From) {
			return fault.New(codes.NotShipped, "%s does not have %s, so the application would lose that file; nothing was changed", p.Target.ID, name).
				WithHint("`%s` is that release with the file", p.App.Command("deploy --from "+p.Target.ID+" --file "+p.App.InHome(name)+" --allow stale_base"))
		}
	}
	return err
}
