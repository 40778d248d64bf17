package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"oodrel/daemon/api"
)

func freezeCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	var input api.FreezeInput
	flags.StringVar(&input.Reason, "reason", "", "the `TEXT` that whoever is refused will read")
	flags.Func("until", "when it ends by itself: a `TIME` such as 2h, 2027-01-04 or '2027-01-04 08:00' (local), or RFC 3339", func(text string) (err error) {
		input.Until, err = futureTime(text)
		return err
	})
	f := c.changeFlags(flags, "10m")
	return &cobra.Command{
		Use:   "freeze --reason TEXT [--until TIME]",
		Short: "Stop activations; rollbacks go on",
		Example: examples(
			"oodrel freeze --reason 'year-end closing' --until '2027-01-04 08:00'",
			"oodrel freeze --reason 'incident 41' --until 2h",
		),
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return change(f, api.Freeze, func(change api.Change) api.FreezeInput {
				input.Change = change
				return input
			})
		},
	}
}

func futureTime(text string) (time.Time, error) {
	if length, err := parseSpan(text); err == nil {
		return time.Now().Add(length), nil
	}
	for _, layout := range []string{time.RFC3339, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04", time.DateOnly} {
		if moment, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return moment, nil
		}
	}
	return time.Time{}, errors.New("write it like 2h, 7d, 2027-01-04, '2027-01-04 08:00' or 2027-01-04T08:00:00+08:00")
}

func unfreezeCommand(c *cli, flags *pflag.FlagSet) *cobra.Command {
	return &cobra.Command{
		Use:     "unfreeze",
		Short:   "End a freeze",
		Example: examples("oodrel unfreeze"),
		Args:    cobra.NoArgs,
		RunE:    plainChange(c.changeFlags(flags, "10m"), api.Unfreeze),
	}
}
