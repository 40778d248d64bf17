package client

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"mime/multipart"
	"net/http"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"oodrel/daemon/api"
	"oodrel/internal/codes"
	"oodrel/internal/digest"
	"oodrel/internal/fault"
)

// smallUpload is the size below which asking first costs more than it can save.
const smallUpload = 8 << 20

// Prepare sends a release. To a remote host it sends only the files that the host lacks.
// The function progress, if given, is told the size and returns where to report the bytes sent.
func (c *Client) Prepare(input api.PrepareInput, files *Files, key string, progress func(total int64) io.Writer) (api.Operation, error) {
	all, err := inParts(files.all)
	if err != nil {
		return api.Operation{}, err
	}
	send, stored, err := c.sortOut(all)
	if err != nil {
		return api.Operation{}, err
	}
	input.Stored, input.Signatures = stored, files.signatures
	operation, err := upload(c, api.Prepare, input, send, key, progress)
	if fault.Is(err, codes.MissingObject) && len(stored) > 0 {
		// A prune took it between the question and the upload.
		input.Stored = nil
		operation, err = upload(c, api.Prepare, input, all, key, progress)
	}
	operation.Findings = append(operation.Findings, files.Findings()...)
	return operation, err
}

// FleetDeploy sends the jars of a rollout.
func (c *Client) FleetDeploy(input api.FleetDeployInput, files *Files, key string, progress func(total int64) io.Writer) (api.Rollout, error) {
	input.Signatures = files.signatures
	return upload(c, api.FleetDeploy, input, files.all, key, progress)
}

func totalSize(files []*file) (total int64) {
	for _, file := range files {
		total += file.size
	}
	return total
}

// slowToHash is the size past which the host is first asked whether it would take a file.
const slowToHash = 64 << 20

// sampleSize is how many files tell whether the local host has any of a large upload.
const sampleSize = 4

// sortOut splits the files into those to send and those to name by digest.
func (c *Client) sortOut(files []*file) (send []*file, stored []api.StoredFile, err error) {
	if len(files) == 0 || (!c.remote && totalSize(files) < smallUpload) {
		return files, nil, nil
	}
	if largest := slices.MaxFunc(files, func(a, b *file) int { return cmp.Compare(a.size, b.size) }); largest.size > slowToHash {
		if _, err := Call(c, api.Missing, api.MissingInput{SHA256: []string{}, Largest: largest.size}, ""); err != nil {
			return nil, nil, err
		}
	}
	if !c.remote && len(files) > 4*sampleSize {
		// Over the socket, sending a file that the host has costs little more than hashing it.
		var sample []*file
		for i := range sampleSize {
			sample = append(sample, files[(2*i+1)*len(files)/(2*sampleSize)])
		}
		if _, stored, err := c.ask(sample); err != nil || len(stored) == 0 {
			return files, nil, err
		}
	}
	return c.ask(files)
}

func (c *Client) ask(files []*file) (send []*file, stored []api.StoredFile, err error) {
	var hashing errgroup.Group
	hashing.SetLimit(runtime.GOMAXPROCS(0))
	sums := make([]string, len(files))
	for i, file := range files {
		hashing.Go(func() (err error) {
			sums[i], err = digest.Reader(&exactly{file: file})
			return err
		})
	}
	if err := hashing.Wait(); err != nil {
		return nil, nil, err
	}
	answer, err := Call(c, api.Missing, api.MissingInput{SHA256: sums}, "")
	slices.Sort(answer.Missing)
	for i, file := range files {
		if _, missing := slices.BinarySearch(answer.Missing, sums[i]); missing {
			send = append(send, file)
		} else {
			stored = append(stored, api.StoredFile{Role: file.role, Name: file.name, SHA256: sums[i]})
		}
	}
	return send, stored, err
}

// upload streams the files. The length is known beforehand, so a host can refuse at once.
func upload[In, Out any](c *Client, endpoint api.Endpoint[In, Out], input In, files []*file, key string, progress func(int64) io.Writer) (output Out,
	err error) {
	var framing bytes.Buffer
	var pieces []io.Reader
	length := totalSize(files)
	cut := func() {
		length += int64(framing.Len())
		pieces = append(pieces, bytes.NewReader(bytes.Clone(framing.Bytes())))
		framing.Reset()
	}
	form := multipart.NewWriter(&framing)
	field, err := form.CreateFormField(api.RequestField)
	if err == nil {
		err = json.NewEncoder(field).Encode(input)
	}
	for _, file := range files {
		if err == nil {
			_, err = form.CreateFormFile(string(file.role), file.name)
		}
		cut()
		pieces = append(pieces, &exactly{file: file})
	}
	if err == nil {
		err = form.Close()
	}
	cut()
	if err != nil {
		return output, err
	}
	body := io.MultiReader(pieces...)
	if progress != nil {
		body = io.TeeReader(body, progress(length))
	}
	request, err := http.NewRequest(endpoint.Method, c.base+api.Prefix+endpoint.Name, body)
	if err != nil {
		return output, err
	}
	request.ContentLength = length
	request.Header.Set("Content-Type", form.FormDataContentType())
	if c.remote && length >= smallUpload {
		request.Header.Set("Expect", "100-continue")
	}
	err = c.send(request, key, &output)
	return output, err
}

// exactly reads a file at the size it was opened with, and fails if a build has changed that since.
type exactly struct {
	file   *file
	offset int64
}

func (e *exactly) Read(p []byte) (int, error) {
	if left := e.file.size - e.offset; left > 0 {
		n, err := e.file.ReadAt(p[:min(int64(len(p)), left)], e.offset)
		e.offset += int64(n)
		if err != nil && err != io.EOF { //nolint:errorlint // ReadAt returns it bare
			return n, unreadable(err)
		}
		if n > 0 {
			return n, nil
		}
	}
	if e.offset != e.file.size {
		return 0, e.file.changed()
	}
	return 0, cmp.Or(e.file.checkUnchanged(), io.EOF)
}
