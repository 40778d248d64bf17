package fleet

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/auth"
	"oodrel/internal/digest"
)

// change is what was sent to a rollout, as one host would have been sent it.
type change struct {
	Files      []sentFile      `json:"files"`
	Signatures []api.Signature `json:"signatures,omitempty"`
	Remove     []string        `json:"-"`
}

type sentFile struct {
	api.StoredFile
	Size int64 `json:"size"`
}

func (c change) name() string {
	data, _ := json.Marshal(c) // plain fields
	return "change-" + digest.Bytes(data)
}

// changeOf joins the single jars, which the record has, with the other files, which an object lists.
func (l *Link) changeOf(ctx context.Context, shipment api.Shipment) (c change, err error) {
	if shipment.Files != "" {
		err = l.getDocument(ctx, shipment.Files, &c)
	}
	for _, jar := range shipment.Jars {
		if jar.SHA256 == "" {
			c.Remove = append(c.Remove, jar.Name)
			continue
		}
		c.Files = append(c.Files, sentFile{api.StoredFile{Role: api.Role(jar.Layer), Name: jar.Name, SHA256: jar.SHA256}, jar.Size})
		for _, text := range jar.Signature {
			c.Signatures = append(c.Signatures, api.Signature{Name: jar.Name, Text: text})
		}
	}
	return c, err
}

// prepare stores a release through all this host's own checks. It fetches only the files that the host has never had.
func (m *member) prepare(ctx context.Context, caller auth.Caller, input api.PrepareInput, sent []sentFile) error {
	asked := api.MissingInput{}
	for _, file := range sent {
		asked.SHA256, asked.Largest = append(asked.SHA256, file.SHA256), max(asked.Largest, file.Size)
	}
	lacking, err := m.releases.Missing(caller, asked)
	if err != nil {
		return err
	}
	files, err := m.releases.NewUpload(caller)
	if err != nil {
		return err
	}
	files.Chosen = true
	for _, file := range sent {
		if !slices.Contains(lacking.Missing, file.SHA256) {
			input.Stored = append(input.Stored, file.StoredFile)
			continue
		}
		if err := m.downloads.give(ctx, m.link, file, func(body io.Reader) error { return files.Receive(file.Role, file.Name, body) }); err != nil {
			files.Close()
			return err
		}
	}
	_, err = m.releases.Prepare(caller, input, files)
	if err == nil {
		m.downloads.clear()
	}
	return err
}

// downloads is a directory of what has been fetched for a release that is not stored yet, so that another try fetches nothing again.
type downloads string

func (d downloads) give(ctx context.Context, link *Link, file sentFile, read func(io.Reader) error) error {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return err
	}
	saved, err := os.OpenFile(filepath.Join(string(d), file.SHA256), os.O_RDWR|os.O_CREATE, 0o600) // Missing has refused what is no digest
	if err != nil {
		return err
	}
	defer saved.Close()
	sum, err := digest.Reader(saved)
	if err == nil && sum != file.SHA256 {
		sum, err = link.getObject(ctx, file.SHA256, file.Name, file.Size+1, func(from io.Reader) error {
			_, err := io.Copy(io.NewOffsetWriter(saved, 0), from)
			return err
		})
	}
	if err == nil && sum != file.SHA256 {
		err = damaged(file.Name)
	}
	if err != nil {
		return err
	}
	return read(io.NewSectionReader(saved, 0, file.Size))
}

func (d downloads) clear() { _ = os.RemoveAll(string(d)) } // else it goes the next time
