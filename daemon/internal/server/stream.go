package server

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/labstack/echo/v4"

	"oodrel/daemon/api"
	"oodrel/daemon/config"
	"oodrel/daemon/internal/auth"
	"oodrel/internal/fault"
)

const (
	streamPoll = 50 * time.Millisecond
	// slowReader ends a stream that takes nothing. The reader can go on from its last cursor.
	slowReader = 30 * time.Second
)

// logs answers once, or over a WebSocket, with each new piece.
func (s *server) logs(c echo.Context, caller auth.Caller) (any, error) {
	var input api.LogsInput
	if err := decodeQuery(&input, c.Request().URL.RawQuery); err != nil {
		return nil, err
	}
	if c.IsWebSocket() && (input.Search != "" || input.Backward) {
		return nil, api.BadRequest("a stream only follows a log").WithHint("search, or read backward, with plain requests")
	}
	piece, err := s.Builds.Logs(caller, input)
	if err != nil || !c.IsWebSocket() {
		return piece, err
	}
	conn, err := websocket.Accept(c.Response(), c.Request(), nil)
	if err != nil {
		return nil, nil // it has answered
	}
	reading, valid := conn.CloseRead(context.Background()), s.Tokens.Validity(caller)
	// This also ends a write to a reader that takes nothing.
	defer context.AfterFunc(valid, func() { _ = conn.Close(websocket.StatusPolicyViolation, "unauthorized") })()
	for first := true; err == nil && !piece.Ended; first = false {
		if first || piece.Text != "" {
			writing, cancel := context.WithTimeout(reading, slowReader)
			err = wsjson.Write(writing, conn, piece)
			cancel()
		} else {
			time.Sleep(streamPoll)
		}
		input.Cursor, input.At, err = piece.Cursor, nil, cmp.Or(err, reading.Err())
		if err == nil {
			piece, err = s.handler.current.Load().nextPiece(c.Request(), caller, input)
		}
	}
	status, reason := websocket.StatusNormalClosure, ""
	if err != nil {
		status, reason = websocket.StatusInternalError, fault.From(err).Code
	}
	if reason == "unauthorized" || reason == "forbidden" {
		status = websocket.StatusPolicyViolation
	}
	_ = conn.Close(status, reason) // there is nobody left to tell
	return nil, nil
}

// nextPiece holds a stream to the configuration of now, since it may stay open for days.
func (s *server) nextPiece(request *http.Request, caller auth.Caller, input api.LogsInput) (api.LogsOutput, error) {
	caller, err := s.Tokens.Renew(caller, bearer(request))
	if err != nil {
		return api.LogsOutput{}, err
	}
	if err := cmp.Or(s.checkCertificate(request), caller.Require(api.Logs.Scopes...)); err != nil {
		return api.LogsOutput{}, err
	}
	return s.Builds.Logs(caller, input)
}

// debug passes any request on to a development instance, for as long as its token is valid.
func (s *server) debug(c echo.Context) error {
	caller, err := s.identify(c.Request())
	if err == nil {
		err = cmp.Or(checkHead(c.Request()), caller.Require(config.Build))
	}
	if err != nil {
		return err
	}
	proxy, err := s.Builds.Proxy(caller, c.Param("run"))
	if err != nil {
		return err
	}
	ctx, end := context.WithCancel(c.Request().Context())
	defer end()
	defer context.AfterFunc(s.Tokens.Validity(caller), end)()
	proxy.ServeHTTP(c.Response(), c.Request().WithContext(ctx))
	return nil
}
