package main

import (
	"encoding/json"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon/api"
)

func sbomCommand(c *cli, _ *pflag.FlagSet) *cobra.Command {
	return &cobra.Command{
		Use:     "sbom [ID]",
		Short:   "Export a release's software bill of materials as CycloneDX JSON",
		Long:    "Without an id, it is the active release's. It lists the archives, with the nested jars and shaded copies in each.",
		Example: examples("oodrel sbom > finance.cdx.json", "oodrel sbom v12"),
		Args:    cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			document, err := call(c, api.SBOM, api.SBOMInput{AppInput: c.appInput(), Release: optional(args, 0)})
			if err != nil {
				return err
			}
			if err := warnOfGaps(document); err != nil {
				return err
			}
			return printJSON(document)
		},
	}
}

// warnOfGaps repeats what the document says of itself, since that usually goes into a file.
func warnOfGaps(document api.CycloneDX) error {
	var bom struct {
		Metadata struct {
			Properties []struct{ Name, Value string }
		}
	}
	if err := json.Unmarshal(document.RawMessage, &bom); err != nil {
		return err
	}
	var p printer
	for _, property := range bom.Metadata.Properties {
		if property.Name == "oodrel:not-searched" {
			p.row("oodrel: warning: not searched: " + property.Value)
		}
	}
	return p.flush(os.Stderr)
}
