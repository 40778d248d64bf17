// Package instance runs an application for development: a second oodrel in a sandbox, with one app under the strategy reload.
// So a change takes the very path of a deploy, and its history goes with the sandbox.
//
// The application has the same rights as that oodrel, so whatever comes from in there is a build's word.
package instance

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"

	"oodrel/daemon/api"
	"oodrel/daemon/client"
	"oodrel/daemon/internal/apps"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/loader"
	"oodrel/release"
	"oodrel/release/gate"
	"oodrel/sandbox"
	"oodrel/sandbox/worker"
)

// The ports are on the sandbox's own loopback, where they can clash with nothing.
const appPort, apiPort = 8080, 7878

const (
	// baseID names the copy of the active release, on which every change is made and judged.
	baseID         = "base"
	maxAnswerBytes = 4 << 20
	logInterval    = 250 * time.Millisecond
)

// Instance is one application in its sandbox.
type Instance struct {
	// App leads to the application, whatever a request's host.
	App http.RoundTripper

	box    *sandbox.Box
	limits sandbox.Limits
	api    *client.Client
	ended  chan struct{}
	exit   sandbox.Exit

	mu     sync.Mutex
	log    io.Writer
	cursor string
}

// Jar is a file of the host, and the layer that it goes to.
type Jar struct {
	Layer      release.Layer
	Name, Path string
}

// Start gives the application nothing of its home, options, environment or private files: those hold its secrets.
// Nothing serves until the first Deploy.
func Start(ctx context.Context, spec sandbox.Spec, active apps.Active, args []string, log io.Writer) (*Instance, error) {
	secret := rand.Text() + rand.Text()
	configuration, err := configure(active.Config, spec.Limits.Memory, args)
	if err != nil {
		return nil, err
	}
	spec.Files[configPath], spec.Files[tokenPath] = configuration, []byte(secret)
	spec.Argv = []string{sandbox.Self, "serve", "--config", configPath}
	var complaints limitedBuffer
	spec.Stdout, spec.Stderr = io.Discard, &complaints
	box, err := sandbox.Start(spec)
	if err != nil {
		return nil, err
	}
	in := &Instance{App: transportTo(box, appPort), box: box, limits: spec.Limits, ended: make(chan struct{}), log: log}
	in.api = client.InProcess(signedIn{transportTo(box, apiPort), secret}, nil)
	go in.wait()
	defer context.AfterFunc(ctx, box.Kill)()
	if err = in.awaitAPI(); err != nil {
		err = fmt.Errorf("%w: %s", err, complaints.String())
	} else {
		err = in.copyRelease(active)
	}
	if err != nil {
		in.Stop()
		return nil, cmp.Or(context.Cause(ctx), error(fault.New(codes.StartFailed, "the development instance was not set up: %.2000w", err).
			WithHint("it holds the release twice in memory, within half of sandbox.limits.memory; `oodrel sandbox status` checks the rest")))
	}
	go in.followLog()
	return in, nil
}

func transportTo(box *sandbox.Box, port int) *http.Transport {
	return &http.Transport{DisableKeepAlives: true, DialContext: func(context.Context, string, string) (net.Conn, error) { return box.Dial(port) }}
}

// signedIn adds the token, and bounds the answer.
type signedIn struct {
	next   http.RoundTripper
	secret string
}

func (s signedIn) RoundTrip(request *http.Request) (*http.Response, error) {
	request.Header.Set("Authorization", "Bearer "+s.secret)
	response, err := s.next.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxAnswerBytes)
	}
	return response, err
}

func (in *Instance) wait() {
	in.exit = in.box.Wait()
	close(in.ended)
}

// Ended is closed once the sandbox has gone. Why then says how.
func (in *Instance) Ended() <-chan struct{} { return in.ended }

// Why may be asked once it has ended.
func (in *Instance) Why() error {
	return cmp.Or(worker.LimitError(in.exit, in.limits), fmt.Errorf("exit status %d", in.exit.Code))
}

// Stop returns once nothing of it runs.
func (in *Instance) Stop() {
	in.box.Kill()
	<-in.ended
}

func (in *Instance) awaitAPI() error {
	for {
		if _, err := client.Call(in.api, api.Version, struct{}{}, ""); !fault.Is(err, codes.ConnectionLost) {
			return err
		}
		select {
		case <-in.ended:
			return in.Why()
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// copyRelease excuses whatever the release has wrong, as the gate does for the base of a deploy.
func (in *Instance) copyRelease(active apps.Active) error {
	var files client.Files
	defer files.Close()
	for _, file := range active.Files {
		path := active.Tree + "/" + file.Path
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		if file.Shipped() || (info.Mode()&0o004 == 0 && !loader.IsArchive(path)) {
			continue
		}
		if err := files.Add(api.RoleTree, file.Path, path); err != nil {
			return err
		}
	}
	input := api.PrepareInput{Release: baseID, Override: api.Override{Reason: "it is in service"}}
	for _, rule := range gate.Rules() {
		input.Allow = append(input.Allow, string(rule))
	}
	_, err := in.api.Prepare(input, &files, "", nil)
	return err
}

// Deploy has the active release serve with these jars, and with no earlier ones. If that fails, what served goes on.
func (in *Instance) Deploy(ctx context.Context, jars []Jar) (api.Operation, error) {
	var files client.Files
	defer files.Close()
	for _, jar := range jars {
		if err := files.Add(api.Role(jar.Layer), jar.Name, jar.Path); err != nil {
			return api.Operation{}, err
		}
	}
	defer context.AfterFunc(ctx, in.box.Kill)()
	input := api.PrepareInput{From: baseID, Activate: true, Override: api.Override{Allow: []string{api.AllowStaleBase, api.AllowRolledBack}}}
	operation, err := in.api.Prepare(input, &files, "", nil)
	operation.Findings = withoutOwn(operation.Findings)
	if err == nil {
		in.copyLog("")
		return operation, nil
	}
	in.copyLog(operation.Release)
	return operation, cmp.Or(context.Cause(ctx), in.explain(err))
}

// withoutOwn leaves out what only says how the instance works.
func withoutOwn(findings []fault.Finding) []fault.Finding {
	return fault.Abridge(slices.DeleteFunc(findings, func(finding fault.Finding) bool {
		return slices.Contains([]string{codes.OverrideInherited, codes.RolledBack, codes.SameEntries}, finding.Code)
	}))
}

// explain keeps an answer from claiming what only an activation of the real application can.
func (in *Instance) explain(err error) error {
	claimed := fault.From(err)
	failure := fault.New(codes.StartFailed, "%.4000s", claimed.Message)
	switch claimed.Code {
	case codes.ConnectionLost:
		in.Stop()
		if limit, hit := errors.AsType[*fault.Error](in.Why()); hit {
			return limit
		}
		failure.Message = "the development instance has ended"
	case codes.GateRefused:
		return fault.New(codes.GateRefused, "%.4000s", claimed.Message).WithHint("follow the hints above").WithFindings(withoutOwn(claimed.Findings)...)
	}
	return failure.WithHint("`oodrel logs --channel app --workspace DIR` has its log").WithFindings(withoutOwn(claimed.Findings)...)
}

func (in *Instance) followLog() {
	for {
		select {
		case <-in.ended:
			return
		case <-time.After(logInterval):
			in.copyLog("")
		}
	}
}

// copyLog takes what has been written since. One that cannot be read now is read the next time.
// The log of a release that has failed is read only by its name.
func (in *Instance) copyLog(failed string) {
	const maxPieces, firstLines = 8, 1000
	in.mu.Lock()
	defer in.mu.Unlock()
	for range maxPieces {
		piece, err := client.Call(in.api, api.Logs, api.LogsInput{Release: failed, Cursor: in.cursor, Lines: new(firstLines)}, "")
		if err != nil || piece.Text == "" {
			return
		}
		in.cursor = piece.Cursor
		_, _ = io.WriteString(in.log, piece.Text) // a log must not stop its writer
	}
}

// limitedBuffer keeps the first of what is written.
type limitedBuffer struct {
	mu   sync.Mutex
	text []byte
}

func (b *limitedBuffer) Write(data []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.text = append(b.text, data[:min(len(data), 1000-len(b.text))]...)
	return len(data), nil
}

func (b *limitedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return string(b.text)
}
