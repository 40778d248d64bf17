package releases

import (
	"errors"
	"io/fs"
	"maps"
	"net/url"
	"slices"
	"strconv"

	"oodrel/daemon/api"
	"oodrel/daemon/internal/apps"
	"oodrel/daemon/internal/auth"
	"oodrel/daemon/internal/jvm"
	"oodrel/daemon/internal/jvm/applog"
	"oodrel/internal/codes"
	"oodrel/internal/fault"
	"oodrel/release"
)

const defaultLogLines = 50

// Logs reads a release's log. Without a release it follows whichever one runs or is being started.
//
// A cursor holds how far each recently followed log was read, so that going back to a release
// repeats nothing, and leaving one loses nothing.
func (c Catalog) Logs(caller auth.Caller, in api.LogsInput) (api.LogsOutput, error) {
	app, err := c.apps.Find(caller, in.App)
	if err != nil {
		return api.LogsOutput{}, err
	}
	lines := defaultLogLines
	if in.Lines != nil {
		lines = *in.Lines
	}
	offsets, err := parseCursor(in.Cursor)
	switch {
	case err != nil:
		return api.LogsOutput{}, api.BadRequest("the cursor must be one that an earlier answer gave")
	case lines < 0:
		return api.LogsOutput{}, api.BadRequest("the number of lines cannot be negative").WithHint("give 0 or more")
	}
	followed := []string{in.Release}
	if in.Release == "" {
		followed, err = currentLogs(app)
	} else {
		_, _, err = app.Release(in.Release)
	}
	if fault.Is(err, codes.ReleasePruned) && applog.Size(app.LogPath(in.Release)) > 0 {
		err = nil
	}
	if err != nil || len(followed) == 0 {
		return api.LogsOutput{Cursor: in.Cursor}, err
	}
	out := api.LogsOutput{Release: followed[0], Path: app.LogFile(followed[0])}
	if app.Config.Service != nil && app.Config.Service.LogFile != "" {
		followed, offsets = []string{"service"}, map[string]int64{"service": offsets["service"]} // one file for all releases
	}
	next := url.Values{}
	for _, id := range slices.Concat(slices.Sorted(maps.Keys(offsets)), followed) {
		offset, known := offsets[id]
		crowded := len(offsets) > maxCursorLogs/2 && !slices.Contains(followed, id)
		if next.Has(id) || (crowded && applog.Size(app.LogFile(id)) == offset) {
			continue
		}
		tail := lines
		if id != followed[0] && in.Cursor == "" {
			tail = 0
		}
		text, offset, err := readLog(app, id, offset, known && in.Cursor != "", tail)
		if err != nil {
			return out, err
		}
		out.Text += text
		next.Set(id, strconv.FormatInt(offset, 10))
	}
	out.Cursor = next.Encode()
	return out, nil
}

const maxCursorLogs = 16

func parseCursor(cursor string) (map[string]int64, error) {
	values, err := url.ParseQuery(cursor)
	offsets := map[string]int64{}
	for id := range values {
		offset, bad := strconv.ParseUint(values.Get(id), 10, 62)
		offsets[id], err = int64(offset), errors.Join(err, bad, release.CheckID(id))
	}
	if len(offsets) > maxCursorLogs {
		return nil, errors.New("too many logs")
	}
	return offsets, err
}

// currentLogs names the releases whose logs are written to now, the most telling one first.
func currentLogs(app *apps.App) ([]string, error) {
	status, err := app.Status()
	if err != nil {
		return nil, err
	}
	var ids []string
	if status.Pending != nil {
		ids = append(ids, status.Pending.Operation.Release)
	}
	process, _ := app.Runner.Find()                                                 // without it, the active release's log is still the one to read
	ids = append(ids, process.Spec.Release, app.Serving(process), status.Active.ID) // a JVM keeps its log through reloads
	if status.LastFailure != nil {
		ids = append(ids, status.LastFailure.Release)
	}
	return slices.DeleteFunc(ids, func(id string) bool { return id == "" }), nil
}

func readLog(app *apps.App, id string, offset int64, goOn bool, lines int) (string, int64, error) {
	file, err := jvm.OpenAppFile(app.Config, app.LogFile(id))
	if errors.Is(err, fs.ErrNotExist) {
		return "", 0, nil // it has not been started yet
	}
	if err != nil {
		return "", 0, err
	}
	defer file.Close()
	if goOn {
		return applog.From(file, offset)
	}
	return applog.Tail(file, lines)
}
