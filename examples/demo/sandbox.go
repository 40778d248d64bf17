package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"oodrel/internal/fault"
)

const (
	workspace = "workspaces/finance"
	taxSource = workspace + "/biz/tax/src/main/java/com/example/finance/tax/SalesTax.java"
)

func changeTheSource(ctx context.Context, h *host) error {
	if err := copySources(filepath.Join("examples", "finance"), filepath.Join(h.dir, workspace)); err != nil {
		return err
	}
	for _, step := range []func() error{
		func() error { return h.oodrel(ctx, done, "sandbox", "status") },
		func() error { return h.lastLine(ctx, "sandbox", "provision", workspace) },
		func() error { return h.edit("amount.multiply(rate)", "amount.multiply(rate).add(FEE)") },
		func() error { return h.oodrel(ctx, fault.Failed, "compile", workspace) },
		func() error { return h.edit("FEE", "BigDecimal.ONE") },
		func() error { return h.oodrel(ctx, done, "compile", workspace) },
		// These sources lack the rate that v2 shipped, so replacing its jar must be meant.
		func() error {
			return h.lastLine(ctx, "build", workspace, "--deploy", "--release", "v5", "--ship", "tax")
		},
		func() error { return h.expectServing(ctx, "v5", "20.00") },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

func (h *host) edit(old, replacement string) error {
	fmt.Printf("$ sed -i 's/%s/%s/' %s\n", old, replacement, taxSource)
	path := filepath.Join(h.dir, taxSource)
	source, err := os.ReadFile(path)
	if err != nil || !strings.Contains(string(source), old) {
		return errors.Join(fmt.Errorf("%s has no %q", taxSource, old), err)
	}
	return os.WriteFile(path, []byte(strings.Replace(string(source), old, replacement, 1)), 0o644)
}

// lastLine spares the reader Maven's output, unless the command fails.
func (h *host) lastLine(ctx context.Context, args ...string) error {
	fmt.Printf("$ oodrel %s | tail -1\n", strings.Join(args, " "))
	output, err := h.command(ctx, h.binary, args...).CombinedOutput()
	text := strings.TrimSpace(string(output))
	if err == nil {
		text = text[strings.LastIndex(text, "\n")+1:]
	}
	fmt.Println(text)
	return err
}
