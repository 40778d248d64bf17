package server

import (
	"io"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/auth"
)

func (s *server) bindGovernance() {
	bind(s, api.Approvals, s.Releases.Approvals)
	bind(s, api.Authors, s.Releases.Authors)
	bind(s, api.Approve, s.Releases.Approve)
	bind(s, api.Reject, s.Releases.Reject)
	bind(s, api.Freeze, s.Releases.Freeze)
	bind(s, api.Unfreeze, s.Releases.Unfreeze)
	bind(s, api.Pin, s.Releases.Pin)
	bind(s, api.Unpin, s.Releases.Unpin)
	bindDownload(s, api.Download, func(caller auth.Caller, in api.DownloadInput, to io.Writer) error {
		file, err := s.Releases.Download(caller, in)
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.Copy(to, file)
		return err
	})
}
