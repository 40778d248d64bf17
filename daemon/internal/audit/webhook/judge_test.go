package webhook

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRobotsAreJudgedByTheCodeInTheirAnswer(t *testing.T) {
	const delivered, retried, givenUp = "delivered", "retried", "given up"
	for _, c := range []struct {
		status     int
		body, want string
	}{
		{200, `{"errcode":0,"errmsg":"ok"}`, delivered},
		{200, `{"errcode":"0"}`, delivered},
		{200, `{"StatusCode":0,"code":0,"data":{},"msg":"success"}`, delivered},
		{200, `{"code":200,"msg":"done"}`, delivered},
		{200, `{"code":1,"msg":"OK"}`, delivered},
		{200, `{"code":"accepted"}`, delivered},
		{200, `ok`, delivered},

		{200, `{"errcode":660026}`, retried},
		{200, `{"errcode":"130101"}`, retried},
		{200, `{"errcode":45009}`, retried},
		{200, `{"errcode":45033}`, retried},
		{200, `{"errcode":-1}`, retried},
		{200, `{"errcode":123456,"errmsg":"send too fast, hush"}`, retried},
		{200, `{"code":11232}`, retried},
		{400, `{"code":9499,"msg":"too many request"}`, retried},
		{503, `{"code":19021}`, retried},

		{200, `{"code":19021,"msg":"hush"}`, givenUp},
		{200, `{"code":19001}`, givenUp},
		{200, `{"errcode":93000}`, givenUp},
		{400, `{"code":9499,"msg":"Bad Request"}`, givenUp},
		{400, `{"code":0}`, givenUp},
	} {
		receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		}))
		hook, err := load(t, receiver.URL+"/hush", plain)
		require.NoError(t, err)
		failed := hook.send(t.Context(), deployed())
		receiver.Close()
		got := delivered
		if failed != nil {
			got = map[bool]string{true: retried, false: givenUp}[failed.passing]
			assert.NotContains(t, failed.problem, "hush")
		}
		assert.Equal(t, c.want, got, "%d %s", c.status, c.body)
	}
}
