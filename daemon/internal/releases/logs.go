package releases

import (
	"errors"
	"maps"
	"net/url"
	"os"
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

// Logs reads or searches a release's log. Without a release it takes whichever one runs or is being started.
//
// A cursor holds how far each recently followed log was read, so that going back to a release
// repeats nothing, and leaving one loses nothing.
func (c Catalog) Logs(caller auth.Caller, in api.LogsInput) (api.LogsOutput, error) {
	app, err := c.apps.Find(caller, in.App)
	if err != nil {
		return api.LogsOutput{}, err
	}
	positions, err := parseCursor(in.Cursor)
	if err != nil {
		return api.LogsOutput{}, api.BadRequest("the cursor must be one that an earlier answer gave")
	}
	followed, err := logsOf(app, in.Release)
	if err != nil || len(followed) == 0 {
		return api.LogsOutput{Cursor: in.Cursor, Absent: true}, err
	}
	named := followed[0]
	shared := app.LogFile(named) != app.LogPath(named)
	if shared {
		followed, positions = []string{"service"}, map[string]int64{"service": positions["service"]}
	}
	var out api.LogsOutput
	if in.Cursor == "" {
		out, err = beginLogs(app, followed, in)
	} else {
		out, err = followLogs(app, followed, positions, in)
	}
	out.Release, out.Path, out.Shared = named, app.LogFile(named), shared
	return out, err
}

// beginLogs answers from the first log. Its cursor has the others at their ends.
func beginLogs(app *apps.App, followed []string, in api.LogsInput) (api.LogsOutput, error) {
	out, err := applog.Read(app.LogFile(followed[0]), logOpener(app), in)
	cursor := url.Values{followed[0]: {strconv.FormatInt(out.Span.End, 10)}}
	for _, id := range followed {
		if !cursor.Has(id) {
			cursor.Set(id, strconv.FormatInt(applog.End(app.LogFile(id), logOpener(app)), 10))
		}
	}
	out.Cursor = cursor.Encode()
	return out, err
}

// followLogs joins what each log has gained. Of one that the cursor does not know, it takes the last lines.
func followLogs(app *apps.App, followed []string, positions map[string]int64, in api.LogsInput) (out api.LogsOutput, err error) {
	cursor := url.Values{}
	for _, id := range slices.Concat(slices.Sorted(maps.Keys(positions)), followed) {
		if cursor.Has(id) {
			continue
		}
		var piece api.LogsOutput
		if at, known := positions[id]; known {
			piece, err = applog.Follow(app.LogFile(id), logOpener(app), at)
		} else {
			piece, err = applog.Read(app.LogFile(id), logOpener(app), in)
		}
		if err != nil {
			return out, err
		}
		out.Text += piece.Text
		out.Skipped += piece.Skipped
		if piece.Text != "" || len(positions) <= maxCursorLogs/2 || slices.Contains(followed, id) {
			cursor.Set(id, strconv.FormatInt(piece.Span.End, 10))
		}
	}
	out.Cursor = cursor.Encode()
	return out, nil
}

func logOpener(app *apps.App) applog.Opener {
	return func(path string) (*os.File, error) { return jvm.OpenAppFile(app.Config, path) }
}

// logsOf goes by the journal alone, since a log is most wanted when its release is damaged or gone.
func logsOf(app *apps.App, id string) ([]string, error) {
	if id == "" {
		return currentLogs(app)
	}
	info, known, err := app.Find(id)
	switch {
	case err != nil:
		return nil, err
	case !known:
		_, _, err = app.Release(id) // which says so
	case info.State == release.Pruned && applog.Size(app.LogPath(id)) == 0:
		err = fault.New(codes.ReleasePruned, "release %s was pruned, and no log of it is left", id).WithHint("raise log.retain to keep such logs longer")
	}
	return []string{id}, err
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
