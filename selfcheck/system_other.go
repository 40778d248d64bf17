//go:build !linux

package selfcheck

import (
	"errors"
	"time"

	"oodrel/loader/runtime"
)

// These exist so that the client builds here. A check ends earlier, for want of /proc.

func (process) facts(int) runtime.Facts { return runtime.Facts{} }

func bootTime() (time.Time, error) { return time.Time{}, errors.ErrUnsupported }

func birthTime(string, bool) (born int64, known bool) { return 0, false }

func hasACL(string) bool { return false }
