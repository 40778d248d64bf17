package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"oodrel/internal/fault"
)

const (
	changedJar = "finance/biz/tax/target/tax-1.1.0.jar"
	brokenJar  = "finance/biz/tax/target/tax-1.2.0.jar"

	oldTax = "19.00"
	newTax = "21.00"
)

func tell(ctx context.Context, h *host) error {
	return play(ctx, h, []chapter{
		{"Build the example, a changed tax jar and a broken one (Maven's first run downloads Spring Boot)", build},
		{"Start the daemon", startDaemon},
		{"Activate v1, a whole tree", activateFirst},
		{"Push the changed tax jar over HTTP, as CI would: an ordinary Spring jar goes into the live JVM", pushChange},
		{"Deploy the broken jar: the old code goes on serving", deployBroken},
		{"Roll back by hand", rollBack},
		{"Deploy under load: into the live JVM, then into a new one", deployUnderLoad},
		{"Change a line, mend a compile error, and build in the sandbox", changeTheSource},
		{"See who did what", review},
	})
}

type chapter struct {
	title string
	play  func(context.Context, *host) error
}

func play(ctx context.Context, h *host, chapters []chapter) error {
	for i, chapter := range chapters {
		fmt.Printf("\n== %d. %s\n\n", i+1, chapter.title)
		if err := chapter.play(ctx, h); err != nil {
			return err
		}
	}
	return nil
}

// build works on a copy, so that it leaves nothing in a clone that several users share.
func build(ctx context.Context, h *host) error {
	sources := filepath.Join(h.dir, "finance")
	if err := copySources(filepath.Join("examples", "finance"), sources); err != nil {
		return err
	}
	for _, args := range [][]string{
		{"package"},
		{"package", "-pl", "biz/tax", "-am", "-Drevision=1.1.0", "-Dtax.rate=0.21"},
		{"package", "-pl", "biz/tax", "-am", "-Drevision=1.2.0", "-Dtax.rate=21"},
	} {
		if err := h.show(ctx, done, "mvn", append([]string{"-B", "-q", "-f", "finance"}, args...)...); err != nil {
			return err
		}
	}
	return nil
}

func startDaemon(ctx context.Context, h *host) error {
	if err := h.configure(""); err != nil {
		return err
	}
	written, err := os.ReadFile(h.configFile())
	if err != nil {
		return err
	}
	fmt.Printf("$ cat oodrel.yaml\n%s", written)
	return h.startDaemon(ctx)
}

func activateFirst(ctx context.Context, h *host) error {
	if err := h.oodrel(ctx, done, "prepare", "v1", "--dir", "finance/target/tree"); err != nil {
		return err
	}
	began := time.Now()
	if err := h.oodrel(ctx, done, "activate", "v1"); err != nil {
		return err
	}
	h.startTime = time.Since(began)
	return h.expectServing(ctx, "v1", oldTax)
}

func pushChange(ctx context.Context, h *host) error {
	began := time.Now()
	if err := h.push(ctx, "v2", changedJar); err != nil {
		return err
	}
	took := time.Since(began)
	fmt.Printf("(%.1f s from the push to serving, %.2f× the start of %.1f s; a JVM's first reload is its slowest)\n",
		took.Seconds(), took.Seconds()/h.startTime.Seconds(), h.startTime.Seconds())
	if err := h.expectServing(ctx, "v2", newTax); err != nil {
		return err
	}
	return h.oodrel(ctx, done, "check", "--expect", "tax=1.1.0,expenses")
}

func deployBroken(ctx context.Context, h *host) error {
	if err := h.oodrel(ctx, fault.RolledBack, "deploy", "v3", "--biz", brokenJar); err != nil {
		return err
	}
	return h.expectServing(ctx, "v2", newTax)
}

func rollBack(ctx context.Context, h *host) error {
	if err := h.oodrel(ctx, done, "rollback", "--meta", "reason=demo"); err != nil {
		return err
	}
	return h.expectServing(ctx, "v1", oldTax)
}

func deployUnderLoad(ctx context.Context, h *host) error {
	err := h.underLoad(ctx, func() error {
		// These bytes were just rolled back, so shipping them again must be meant.
		if err := h.oodrel(ctx, done, "deploy", "v4", "--biz", changedJar, "--allow", "rolled_back"); err != nil {
			return err
		}
		return h.oodrel(ctx, done, "restart")
	})
	if err != nil {
		return err
	}
	return h.expectServing(ctx, "v4", newTax)
}

func review(ctx context.Context, h *host) error {
	return errors.Join(
		h.oodrel(ctx, done, "status"),
		h.oodrel(ctx, done, "list"),
		h.oodrel(ctx, done, "history"),
		h.expectHistory(ctx, "prepare v1 succeeded", "activate v1 succeeded", "deploy v2 succeeded", "deploy v3 rolled_back", "rollback v1 succeeded",
			"deploy v4 succeeded", "restart v4 succeeded", "deploy v5 succeeded"),
	)
}
